"""The staging folders that fence a directory's writers.

Files enter and leave the site only by a rename from or to the writer's own staging folder,
named by its full path. Once a later epoch takes that folder away, no such rename can succeed.
"""

import errno
import fcntl
import os
import re
import shutil
from contextlib import suppress
from secrets import token_hex

from seo_pipeline.destinations.protocol import DestinationError

INNER = ".seo-pipeline.staging"
OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
ATTEMPTS = 5  # at a step that another process's tidying can undo
_STAGING_FOLDER = re.compile(r"(\d+)-[0-9a-f]{16}(\.revoked)?")
_CREATE_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Staging:
    """One writer's staging folder. Its name is never used twice, so revoking it is final."""

    def __init__(self, root: str, epoch: int) -> None:
        parent, name = os.path.split(root)
        beside, inside = os.path.join(parent, f".{name}.staging"), f"{root}/{INNER}"
        self.epoch = epoch
        self._homes = (beside, inside)
        self._folder = self._create(root, beside, inside)
        self.item = f"{self._folder}/item"
        self._handle = os.open(self._folder, OPEN_FOLDER)
        with suppress(OSError):  # tells late writers that we are alive, where locks work
            fcntl.flock(self._handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        try:
            self._revoke_lower_epochs()
        except BaseException:
            self.close()
            raise

    def check(self) -> None:
        if not os.path.isdir(self._folder):
            raise superseded(self.epoch)

    def write(self, names: list[str], body: bytes) -> None:
        """Make `item` the file itself or, given names, the folder that holds it under them."""
        path = self.item
        for name in names:
            os.mkdir(path)
            path = f"{path}/{name}"
        file = os.open(path, _CREATE_FILE, 0o666)
        try:
            written = 0
            while written < len(body):
                written += os.write(file, body[written:])
        finally:
            os.close(file)

    def discard(self) -> None:
        shutil.rmtree(self.item, ignore_errors=True)
        with suppress(OSError):
            os.unlink(self.item)

    def close(self) -> None:
        os.close(self._handle)
        shutil.rmtree(self._folder, ignore_errors=True)
        for home in self._homes:
            with suppress(OSError):  # it stays while another writer has a folder there
                os.rmdir(home)

    def _create(self, root: str, beside: str, inside: str) -> str:
        name = f"{self.epoch}-{token_hex(8)}"
        if not os.path.lexists(root):
            return _make_folder(beside, name)
        if not _is_mount_point(root):
            with suppress(OSError):
                return _make_folder(beside, name)
        return _make_folder(inside, name)

    def _revoke_lower_epochs(self) -> None:
        # Both homes: a writer with other permissions may have chosen the other one.
        for home in self._homes:
            if not os.path.isdir(home) or os.path.islink(home):
                continue
            names = []
            with suppress(FileNotFoundError):
                names = os.listdir(home)
            for match in filter(None, map(_STAGING_FOLDER.fullmatch, names)):
                folder, epoch = f"{home}/{match[0]}", int(match[1])
                if epoch < self.epoch:
                    _revoke(folder)
                elif epoch > self.epoch and _has_a_live_writer(folder):
                    raise superseded(self.epoch)


def superseded(epoch: int) -> DestinationError:
    return DestinationError(f"epoch {epoch} may no longer write: a later writer has taken over")


def _is_mount_point(root: str) -> bool:
    # Only a rename shows a bind mount. Linux compares the mounts before it looks for the file.
    absent = f".{token_hex(8)}"
    try:
        os.rename(os.path.join(os.path.dirname(root), absent), os.path.join(root, absent))
    except OSError as error:
        if error.errno == errno.EXDEV:
            return True
        if error.errno == errno.ENOTDIR:
            raise NotADirectoryError(errno.ENOTDIR, "it is not a folder") from error
    return os.path.ismount(root)


def _make_folder(home: str, name: str) -> str:
    if os.path.islink(home):
        raise OSError(f"{home} is a symbolic link")
    folder = f"{home}/{name}"
    for _ in range(ATTEMPTS - 1):
        with suppress(FileNotFoundError):  # a writer that is closing removed the empty home
            os.makedirs(folder)
            return folder
    os.makedirs(folder)
    return folder


def _revoke(folder: str) -> None:
    revoked = folder.removesuffix(".revoked") + ".revoked"
    with suppress(FileNotFoundError):
        os.rename(folder, revoked)
    # A call that was already inside the kernel can still add an entry, and spoil one pass.
    for _ in range(ATTEMPTS):
        shutil.rmtree(revoked, ignore_errors=True)
        if not os.path.lexists(revoked):
            return


def _has_a_live_writer(folder: str) -> bool:
    """A dead writer's epoch must not lock out a new ledger, whose epochs start again."""
    with suppress(OSError):
        handle = os.open(folder, OPEN_FOLDER)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(handle)
    return False

"""A site as files in a folder, and the staging folders that fence its writers.

Files enter and leave the site only by a rename from or to the writer's own staging folder,
named by its full path. Once a later epoch takes that folder away, no such rename can succeed.
Inside the site, folders are opened one at a time and symbolic links are never followed.
"""

import errno
import fcntl
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Literal

from seo_pipeline.config.destinations import Capabilities, DestinationSettings
from seo_pipeline.config.values import Text
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.content.urls import file_name
from seo_pipeline.destinations.protocol import (
    SKIPPED,
    Conflict,
    Destination,
    DestinationError,
    Document,
    Held,
    Location,
    Outcome,
    Refused,
)
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.digests import digest

_INNER_STAGING = ".seo-pipeline.staging"
_STAGING_FOLDER = re.compile(r"(\d+)-[0-9a-f]{16}(\.revoked)?")
_FORBIDDEN = frozenset({"", ".", "..", _INNER_STAGING})
_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_OPEN_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # a named pipe must not hang us
_CREATE_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_ATTEMPTS = 5  # at a step that another process's tidying can undo

# The errors for which one path is to blame, and not the destination.
_REFUSALS = {
    errno.ENAMETOOLONG: "the name is too long for the file system",
    errno.ENOTDIR: "a file or a symbolic link stands where a folder is needed",
    errno.ELOOP: "a symbolic link stands where a folder is needed",
    errno.EISDIR: "a folder stands where the file is needed",
    errno.EILSEQ: "the name is not one that a file in the site can have",
}


class DirectorySettings(DestinationSettings):
    capabilities = Capabilities(reads_per_second=2000.0)

    kind: Literal["directory"] = "directory"
    path: Text = "public"

    def identity(self) -> str:
        return f"directory:{os.path.normpath(self.path)}"

    def folder(self, site_directory: Path) -> Path:
        return site_directory / os.path.expanduser(self.path)

    def open(self, site_directory: Path, clock: Clock) -> Destination:
        return DirectoryDestination(self.folder(site_directory))


class DirectoryDestination(Destination):
    fences = True
    keeps_order = True

    def __init__(self, root: Path) -> None:
        self._root = os.path.realpath(root)
        self._staging: _Staging | None = None

    def check(self) -> list[str]:
        nearest = self._root
        while not os.path.lexists(nearest):
            nearest = os.path.dirname(nearest)
        if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)):
            raise DestinationError(f"cannot write to {self._root}: {nearest} is no writable folder")
        if not shutil.disk_usage(nearest).free:
            raise DestinationError(f"cannot write to {self._root}: its disk is full")
        return []

    def fence(self, epoch: int, proceed: Callable[[], None] = lambda: None) -> None:
        """Check the lease again afterwards: a higher epoch that has finished leaves no trace."""
        with self._blaming_the_destination("prepare to write to"):
            if self._staging and epoch <= self._staging.epoch:
                if epoch < self._staging.epoch:
                    raise _superseded(epoch)
                self._staging.check()
                return
            self.close()
            self._staging = _Staging(self._root, epoch)

    def put(self, documents: Sequence[Document]) -> list[Outcome]:
        with self._blaming_the_destination("write to"):
            staging = self._fenced()
            if not documents:
                return []
            os.makedirs(self._root, exist_ok=True)
            with self._open_root() as root:
                return list(_put_in_order(root, staging, documents))

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        return [None if body is None else Held(digest(body)) for body in self.read(locations)]

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        with self._blaming_the_destination("read"):
            with suppress(FileNotFoundError), self._open_root() as root:
                return [_read(root, location.path) for location in locations]
            return [None] * len(locations)

    def listing(self) -> Iterator[Location]:
        for folder, subfolders, names in os.walk(self._root):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            within = folder.removeprefix(self._root)
            for name in names:
                yield Location(f"{within}/{'' if name == 'index.html' else name}")

    def remove(self, locations: Sequence[Location]) -> None:
        with self._blaming_the_destination("remove from"):
            staging = self._fenced()
            with suppress(FileNotFoundError), self._open_root() as root:
                for location in locations:
                    _remove(root, staging, location.path)

    def close(self) -> None:
        staging, self._staging = self._staging, None
        if staging:
            staging.close()

    def _fenced(self) -> "_Staging":
        if self._staging is None:
            raise DestinationError(f"cannot change {self._root} without holding an epoch")
        self._staging.check()
        return self._staging

    @contextmanager
    def _open_root(self) -> Iterator[int]:
        root = os.open(self._root, _OPEN_FOLDER)
        try:
            yield root
        finally:
            os.close(root)

    @contextmanager
    def _blaming_the_destination(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DestinationError(f"cannot {action} {self._root}: {error}") from error


def _put_in_order(
    root: int, staging: "_Staging", documents: Sequence[Document]
) -> Iterator[Outcome]:
    stored: set[str] = set()
    for document in documents:
        outcome = _put(root, staging, document) if stored.issuperset(document.after) else SKIPPED
        if isinstance(outcome, Held) and outcome.digest == document.digest:
            stored.add(document.path)
        yield outcome


def _put(root: int, staging: "_Staging", document: Document) -> Outcome:
    for _ in range(_ATTEMPTS):
        try:
            with _Place(root, document.path) as place:
                return _store(place, staging, document)
        except OSError as error:
            staging.discard()
            staging.check()
            if error.errno in _REFUSALS:
                return Refused(f"cannot store {document.path}: {_REFUSALS[error.errno]}")
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise OSError(error.errno, error.strerror, document.path) from error
    return Refused(f"cannot store {document.path}: its folder keeps changing", transient=True)


def _store(place: "_Place", staging: "_Staging", document: Document) -> Outcome:
    content = place.read()
    if content == document.body:
        return Held(document.digest)
    if not document.overwrite:
        if content is None and place.is_special:
            return Conflict(ours=False)
        if content is not None and digest(content) != document.expected:
            return Conflict(ours=is_stamped(content))
    # Missing folders arrive with the file, so a crash or a fence leaves no empty ones.
    staging.write(place.rest[1:], document.body)
    os.rename(staging.item, place.rest[0], dst_dir_fd=place.folder)
    content = _read_file("/".join(place.rest), place.folder)
    return Held(document.digest if content == document.body else digest(content))


def _read(root: int, path: str) -> bytes | None:
    try:
        with _Place(root, path) as place:
            return place.read()
    except OSError as error:
        if error.errno in _REFUSALS:
            return None
        raise


def _remove(root: int, staging: "_Staging", path: str) -> None:
    try:
        with _Place(root, path) as place:
            try:
                if place.holds_a_file():
                    os.rename(place.rest[0], staging.item, src_dir_fd=place.folder)
                    os.unlink(staging.item)
            except FileNotFoundError:
                staging.check()
            place.prune()
    except OSError as error:
        if error.errno not in _REFUSALS:  # nothing of ours can be at a path we would refuse
            raise


class _Place:
    """Where a path's file belongs: the deepest folder that exists, and the names below it."""

    __slots__ = ("_folders", "_names", "folder", "is_special", "rest")

    def __init__(self, root: int, path: str) -> None:
        self._names = _names(path)
        self._folders = [root]
        self.is_special = False
        try:
            for name in self._names[:-1]:
                self._folders.append(os.open(name, _OPEN_FOLDER, dir_fd=self._folders[-1]))
        except FileNotFoundError:
            pass
        except OSError:
            self.__exit__()
            raise
        self.folder = self._folders[-1]
        self.rest = self._names[len(self._folders) - 1 :]

    def __enter__(self) -> "_Place":
        return self

    def __exit__(self, *_: object) -> None:
        for folder in self._folders[1:]:
            os.close(folder)

    def holds_a_file(self) -> bool:
        """Whether a regular file is there. A link, a pipe or the like sets `is_special`."""
        if len(self.rest) > 1:
            return False
        try:
            mode = os.lstat(self.rest[0], dir_fd=self.folder).st_mode
        except FileNotFoundError:
            return False
        if stat.S_ISDIR(mode):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        self.is_special = not stat.S_ISREG(mode)
        return not self.is_special

    def read(self) -> bytes | None:
        try:
            return _read_file(self.rest[0], self.folder) if self.holds_a_file() else None
        except FileNotFoundError:
            return None

    def prune(self) -> None:
        """Remove the folders above the file, up to the first that is not empty."""
        with suppress(OSError):
            for depth in reversed(range(len(self._folders) - 1)):
                os.rmdir(self._names[depth], dir_fd=self._folders[depth])


def _names(path: str) -> list[str]:
    with suppress(ValueError):
        name = file_name(path)
        names = name.split("/")
        if path[:1] == "/" and b"\0" not in os.fsencode(name) and _FORBIDDEN.isdisjoint(names):
            return names
    raise OSError(errno.EILSEQ, os.strerror(errno.EILSEQ))


def _read_file(name: str, folder: int) -> bytes:
    file = os.open(name, _OPEN_FILE, dir_fd=folder)
    try:
        chunks = []
        while chunk := os.read(file, 1 << 16):
            chunks.append(chunk)
        return b"".join(chunks)
    finally:
        os.close(file)


class _Staging:
    """One writer's staging folder. Its name is never used twice, so revoking it is final."""

    def __init__(self, root: str, epoch: int) -> None:
        parent, name = os.path.split(root)
        beside, inside = os.path.join(parent, f".{name}.staging"), f"{root}/{_INNER_STAGING}"
        self.epoch = epoch
        self._homes = (beside, inside)
        self._folder = self._create(root, beside, inside)
        self.item = f"{self._folder}/item"
        self._handle = os.open(self._folder, _OPEN_FOLDER)
        with suppress(OSError):  # tells late writers that we are alive, where locks work
            fcntl.flock(self._handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        try:
            self._revoke_lower_epochs()
        except BaseException:
            self.close()
            raise

    def check(self) -> None:
        if not os.path.isdir(self._folder):
            raise _superseded(self.epoch)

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
                    raise _superseded(self.epoch)


def _superseded(epoch: int) -> DestinationError:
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
    for _ in range(_ATTEMPTS - 1):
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
    for _ in range(_ATTEMPTS):
        shutil.rmtree(revoked, ignore_errors=True)
        if not os.path.lexists(revoked):
            return


def _has_a_live_writer(folder: str) -> bool:
    """A dead writer's epoch must not lock out a new ledger, whose epochs start again."""
    with suppress(OSError):
        handle = os.open(folder, _OPEN_FOLDER)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(handle)
    return False

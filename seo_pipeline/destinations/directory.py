"""A site as files in a folder, which they enter and leave only through a `Staging`."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from seo_pipeline.config.destinations import Capabilities, FolderSettings
from seo_pipeline.config.values import Text
from seo_pipeline.content.stamp import is_stamped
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
from seo_pipeline.destinations.site_file import SiteFile
from seo_pipeline.destinations.staging import ATTEMPTS, OPEN_FOLDER, Staging, superseded
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.digests import digest

# The errors for which one path is to blame, and not the destination.
_REFUSALS = {
    errno.ENAMETOOLONG: "the name is too long for the file system",
    errno.ENOTDIR: "a file or a symbolic link stands where a folder is needed",
    errno.ELOOP: "a symbolic link stands where a folder is needed",
    errno.EISDIR: "a folder stands where the file is needed",
    errno.EILSEQ: "the name is not one that a file in the site can have",
}


class DirectorySettings(FolderSettings):
    capabilities = Capabilities(reads_per_second=2000.0)

    kind: Literal["directory"] = "directory"
    """A folder."""
    path: Text = "public"
    """The folder to publish to.

    It may not be or contain a site's folder, or overlap `.seo-pipeline/` or another site's
    destination. Symbolic links within it are never followed.
    """

    def identity(self) -> str:
        return f"directory:{os.path.normpath(self.path)}"

    def folder(self, site_directory: Path) -> Path:
        return site_directory / os.path.expanduser(self.path)

    def open(self, site_directory: Path, clock: Clock) -> Destination:
        return DirectoryDestination(self.folder(site_directory))


class DirectoryDestination(Destination):
    fences = True
    keeps_order = True
    is_local = True
    batch_size = 4000

    def __init__(self, root: Path) -> None:
        self._root = os.path.realpath(root)
        self._staging: Staging | None = None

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
        with self._failing_to("prepare to write to"):
            if self._staging and epoch <= self._staging.epoch:
                if epoch < self._staging.epoch:
                    raise superseded(epoch)
                self._staging.check()
                return
            self.close()
            self._staging = Staging(self._root, epoch)

    def put(self, documents: Sequence[Document]) -> list[Outcome]:
        with self._failing_to("write to"):
            staging = self._fenced()
            if not documents:
                return []
            os.makedirs(self._root, exist_ok=True)
            with self._open_root() as root:
                return list(_put_in_order(root, staging, documents))

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        return [None if body is None else Held(digest(body)) for body in self.read(locations)]

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        with self._failing_to("read"):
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
        with self._failing_to("remove from"):
            staging = self._fenced()
            with suppress(FileNotFoundError), self._open_root() as root:
                for location in locations:
                    _remove(root, staging, location.path)

    def close(self) -> None:
        staging, self._staging = self._staging, None
        if staging:
            staging.close()

    def _fenced(self) -> Staging:
        if self._staging is None:
            raise DestinationError(f"cannot change {self._root} without holding an epoch")
        self._staging.check()
        return self._staging

    @contextmanager
    def _open_root(self) -> Iterator[int]:
        root = os.open(self._root, OPEN_FOLDER)
        try:
            yield root
        finally:
            os.close(root)

    @contextmanager
    def _failing_to(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DestinationError(f"cannot {action} {self._root}: {error}") from error


def _put_in_order(root: int, staging: Staging, documents: Sequence[Document]) -> Iterator[Outcome]:
    stored: set[str] = set()
    for document in documents:
        outcome = _put(root, staging, document) if stored.issuperset(document.after) else SKIPPED
        if isinstance(outcome, Held) and outcome.digest == document.digest:
            stored.add(document.path)
        yield outcome


def _put(root: int, staging: Staging, document: Document) -> Outcome:
    for _ in range(ATTEMPTS):
        try:
            with SiteFile(root, document.path) as file:
                return _store(file, staging, document)
        except OSError as error:
            staging.discard()
            staging.check()
            if error.errno in _REFUSALS:
                return Refused(f"cannot store {document.path}: {_REFUSALS[error.errno]}")
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise OSError(error.errno, error.strerror, document.path) from error
    return Refused(f"cannot store {document.path}: its folder keeps changing", transient=True)


def _store(file: SiteFile, staging: Staging, document: Document) -> Outcome:
    content = file.read()
    if content == document.body:
        return Held(document.digest)
    if not document.overwrite:
        if content is None and file.is_special:
            return Conflict(ours=False)
        if content is not None and digest(content) != document.expected:
            return Conflict(ours=is_stamped(content))
    # Missing folders arrive with the file, so a crash or a fence leaves no empty ones.
    staging.write(file.rest[1:], document.body)
    os.rename(staging.item, file.rest[0], dst_dir_fd=file.folder)
    content = file.read_back()
    return Held(document.digest if content == document.body else digest(content))


def _read(root: int, path: str) -> bytes | None:
    try:
        with SiteFile(root, path) as file:
            return file.read()
    except OSError as error:
        if error.errno in _REFUSALS:
            return None
        raise


def _remove(root: int, staging: Staging, path: str) -> None:
    try:
        with SiteFile(root, path) as file:
            try:
                if file.holds_a_file():
                    os.rename(file.rest[0], staging.item, src_dir_fd=file.folder)
                    os.unlink(staging.item)
            except FileNotFoundError:
                staging.check()
            file.prune()
    except OSError as error:
        if error.errno not in _REFUSALS:  # nothing of ours can be at a path we would refuse
            raise

"""One file of a directory, reached a folder at a time so that no symbolic link is followed."""

import errno
import os
import stat
from contextlib import suppress
from typing import Self

from seo_pipeline.content.urls import file_name
from seo_pipeline.destinations.staging import INNER, OPEN_FOLDER

_FORBIDDEN = frozenset({"", ".", "..", INNER})
_OPEN_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # a named pipe must not hang us


class SiteFile:
    """Where a path's file belongs: the deepest folder that exists, and the names below it."""

    __slots__ = ("_folders", "_names", "folder", "is_special", "rest")

    def __init__(self, root: int, path: str) -> None:
        self._names = _names(path)
        self._folders = [root]
        self.is_special = False
        try:
            for name in self._names[:-1]:
                self._folders.append(os.open(name, OPEN_FOLDER, dir_fd=self._folders[-1]))
        except FileNotFoundError:
            pass
        except OSError:
            self.__exit__()
            raise
        self.folder = self._folders[-1]
        self.rest = self._names[len(self._folders) - 1 :]

    def __enter__(self) -> Self:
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

    def read_back(self) -> bytes:
        """Read the file that was just renamed into place, with any folders that it lacked."""
        return _read_file("/".join(self.rest), self.folder)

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

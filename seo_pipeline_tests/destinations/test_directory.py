"""What only a folder can get wrong: files, links, mounts, full disks and staging."""

import errno
import os
import subprocess
import sys
from contextlib import closing

import pytest

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import Conflict, DestinationError, Refused
from seo_pipeline_tests.support.crawl import snapshot
from seo_pipeline_tests.support.documents import at, document, held

PAGE = document("/a/")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "public"


@pytest.fixture
def destination(root):
    with closing(DirectoryDestination(root)) as destination:
        destination.fence(1)
        yield destination


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def fail(monkeypatch, call, code, when=lambda *args: True):
    real = getattr(os, call)

    def failing(*args, **options):
        if when(*args):
            raise OSError(code, os.strerror(code))
        return real(*args, **options)

    monkeypatch.setattr(os, call, failing)


def before_next_rename(monkeypatch, action):
    real = os.rename

    def stalled(*args, **options):
        monkeypatch.setattr(os, "rename", real)
        action()
        real(*args, **options)

    monkeypatch.setattr(os, "rename", stalled)


def test_only_the_site_is_served_and_only_the_site_remains(destination, root):
    destination.put([PAGE, document("/sitemap.xml")])
    assert tree(root) == ["a", "a/index.html", "sitemap.xml"]
    destination.close()
    assert os.listdir(root.parent) == ["public"]


def test_only_a_write_creates_the_root(destination, root):
    destination.inspect(at("/"))
    destination.remove(at("/"))
    destination.put([])
    destination.close()
    assert tree(root.parent) == []


def test_an_unchanged_file_is_not_touched(destination, root):
    destination.put([PAGE])
    file = root / "a/index.html"
    os.utime(file, (1, 1))
    inode = file.stat().st_ino
    assert destination.put([PAGE, document("/a/", overwrite=True)]) == held(PAGE, PAGE)
    assert (file.stat().st_mtime, file.stat().st_ino) == (1, inode)


@pytest.mark.parametrize("umask", [0o022, 0o002, 0o077])
def test_permissions_follow_the_umask(destination, root, umask):
    previous = os.umask(umask)
    try:
        destination.put([PAGE])
    finally:
        os.umask(previous)
    modes = [(root / name).stat().st_mode & 0o777 for name in (".", "a", "a/index.html")]
    assert modes == [0o777 & ~umask, 0o777 & ~umask, 0o666 & ~umask]


def test_removal_prunes_empty_folders_but_not_the_root(destination, root):
    destination.put([document("/a/b/c/"), document("/d/e/")])
    (root / "d/notes.txt").write_text("mine")
    destination.remove(at("/a/b/c/", "/d/e/"))
    assert tree(root) == ["d", "d/notes.txt"]
    (root / "d/notes.txt").unlink()
    destination.remove(at("/d/e/"))
    assert os.listdir(root) == []


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (f"/{'x' * 300}/", "too long"),
        (f"/new/{'é' * 200}/", "too long"),
        ("/robots.txt/below/", "where a folder is needed"),
        ("/a/index.html/", "where a folder is needed"),
        ("/a", "a folder stands"),
        ("/../escaped/", "the name is not"),
        ("/new/../../escaped.txt", "the name is not"),
        ("/nul\0/", "the name is not"),
        ("relative/", "the name is not"),
        ("/\ud800/", "the name is not"),
        ("/.seo-pipeline.staging/a/", "the name is not"),
    ],
)
def test_an_impossible_path_is_refused_alone(destination, root, path, cause):
    destination.put([PAGE, document("/robots.txt")])
    refused, stored = destination.put([document(path, overwrite=True), document("/b.txt")])
    assert isinstance(refused, Refused) and cause in refused.cause and not refused.transient
    assert [stored] == held(document("/b.txt"))
    assert destination.inspect(at(path)) == [None]
    destination.remove(at(path))
    destination.close()
    assert os.listdir(root.parent) == ["public"]
    assert tree(root) == ["a", "a/index.html", "b.txt", "robots.txt"]


def test_links_in_the_site_are_never_followed(destination, root, tmp_path):
    outside = tmp_path / "outside"
    (outside / "empty").mkdir(parents=True)
    (outside / "index.html").write_text("mine")
    root.mkdir()
    (root / "a").symlink_to(outside)
    (root / "index.html").symlink_to(outside / "index.html")
    paths = ["/a/", "/a/empty/", "/a/new/"]

    outcomes = destination.put([document(path, overwrite=True) for path in paths])
    assert [type(outcome) for outcome in outcomes] == [Refused] * 3
    assert destination.inspect(at(*paths, "/")) == [None] * 4
    destination.remove(at(*paths, "/"))
    assert destination.put([document("/")]) == [Conflict(ours=False)]
    assert destination.put([document("/", overwrite=True)]) == held(document("/"))
    assert tree(outside) == ["empty", "index.html"]
    assert snapshot(outside) == {"index.html": b"mine"}


def test_a_named_pipe_is_a_conflict_and_not_a_hang(destination, root):
    root.mkdir()
    os.mkfifo(root / "index.html")
    assert destination.put([document("/")]) == [Conflict(ours=False)]


def test_a_linked_root_shares_the_fence_of_its_target(destination, root, tmp_path):
    (tmp_path / "link").symlink_to(root)
    with closing(DirectoryDestination(tmp_path / "link")) as linked:
        linked.fence(2)
        linked.put([PAGE])
    assert snapshot(root) == {"a/index.html": PAGE.body}
    with pytest.raises(DestinationError, match="taken over"):
        destination.remove(at("/a/"))


def test_a_root_that_is_a_file_is_an_error(root):
    root.write_text("mine")
    with pytest.raises(DestinationError, match="not a folder"):
        DirectoryDestination(root).fence(1)
    with pytest.raises(DestinationError, match="Not a directory"):
        DirectoryDestination(root).inspect(at("/"))
    assert tree(root.parent) == ["public"]


@pytest.mark.parametrize("path", ["/a/", "/new/page/"])
@pytest.mark.parametrize(
    ("call", "code"), [("write", errno.ENOSPC), ("write", errno.EIO), ("rename", errno.EACCES)]
)
def test_a_failing_disk_leaves_the_site_whole(destination, root, monkeypatch, path, call, code):
    destination.put([PAGE])
    new = document(path, "new", overwrite=True)
    write = os.write
    monkeypatch.setattr(os, "write", lambda file, data: write(file, data[:5]))
    with monkeypatch.context() as fault:
        fail(fault, call, code, when=lambda _, data: data != new.body)
        with pytest.raises(DestinationError, match=os.strerror(code)):
            destination.put([new])
    assert tree(root) == ["a", "a/index.html"]
    assert destination.inspect(at("/a/")) == held(PAGE)
    assert destination.put([new]) == held(new)


def test_the_answer_is_what_was_read_back(destination, monkeypatch):
    spoiled, write = document("/a/", "TEXT"), os.write
    monkeypatch.setattr(os, "write", lambda file, _: write(file, spoiled.body))
    assert destination.put([PAGE]) == held(spoiled)


@pytest.mark.parametrize(
    "change",
    [
        lambda stale: stale.put([document("/a/", "stale", overwrite=True)]),
        lambda stale: stale.put([document("/new/page/")]),
        lambda stale: stale.remove(at("/a/")),
    ],
    ids=["replace", "add", "remove"],
)
def test_a_writer_stalled_at_its_rename_lands_nothing(destination, root, monkeypatch, change):
    def take_over():
        with closing(DirectoryDestination(root)) as successor:
            successor.fence(2)

    destination.put([PAGE])
    before_next_rename(monkeypatch, take_over)
    with pytest.raises(DestinationError, match="taken over"):
        change(destination)
    assert tree(root.parent) == ["public", "public/a", "public/a/index.html"]
    assert snapshot(root) == {"a/index.html": PAGE.body}


def test_a_folder_pruned_during_a_write_is_made_again(destination, root, monkeypatch):
    (root / "a").mkdir(parents=True)
    before_next_rename(monkeypatch, (root / "a").rmdir)
    assert destination.put([PAGE]) == held(PAGE)


def test_a_dead_writer_blocks_nobody_and_is_cleared_away(root):
    script = (
        "import os, sys; from seo_pipeline.destinations.directory import DirectoryDestination;"
        "writer = DirectoryDestination(sys.argv[1]); writer.fence(50); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, root], check=True)
    for epoch, left in [(1, [".public.staging", "public"]), (51, ["public"])]:
        with closing(DirectoryDestination(root)) as destination:
            destination.fence(epoch)
            assert destination.put([PAGE]) == held(PAGE)
        assert sorted(os.listdir(root.parent)) == left


@pytest.mark.parametrize(
    ("call", "code"), [("rename", errno.EXDEV), ("mkdir", errno.EACCES), ("mkdir", errno.EROFS)]
)
def test_staging_moves_inside_when_it_cannot_be_beside(root, monkeypatch, call, code):
    root.mkdir()
    inner, successor = DirectoryDestination(root), DirectoryDestination(root)
    with monkeypatch.context() as fault:
        fail(fault, call, code, when=lambda path, *_: str(path).startswith(f"{root.parent}/."))
        inner.fence(1)
        assert inner.put([PAGE]) == held(PAGE)
    assert os.listdir(root.parent) == ["public"]
    successor.fence(2)
    with pytest.raises(DestinationError, match="taken over"):
        inner.remove(at("/a/"))
    inner.close()
    successor.close()
    assert tree(root) == ["a", "a/index.html"]

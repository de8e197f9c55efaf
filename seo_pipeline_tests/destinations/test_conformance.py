"""What every destination promises. A new kind joins by adding an opener to `connect`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from threading import Event

import pytest

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import Conflict, DestinationError, Held
from seo_pipeline_tests.support.documents import document, held


@pytest.fixture
def directory_opener(tmp_path):
    return lambda: DirectoryDestination(tmp_path / "public")


@pytest.fixture(params=["directory"])
def connect(request):
    """Opens one more client of the same empty site, fenced at the epoch if one is given."""
    opener = request.getfixturevalue(f"{request.param}_opener")
    with ExitStack() as stack:

        def connect(epoch=None):
            client = opener()
            stack.callback(client.close)
            if epoch is not None:
                client.fence(epoch)
            return client

        yield connect


@pytest.fixture
def destination(connect):
    return connect(9)


@pytest.mark.parametrize("path", ["/", "/a/b/c/", "/sitemap.xml", "/nuts&bolts/größe 東京/"])
def test_a_document_is_stored_and_read_back(destination, connect, path):
    page = document(path, "Größe\r\n" * 30_000)
    assert destination.inspect([path]) == [None]
    assert destination.put([page]) == [Held(page.digest)]
    assert connect().inspect([path]) == [Held(page.digest)]


def test_answers_come_in_the_order_asked(destination):
    pages = [document(path, path) for path in ("/b/c/", "/a/", "/b/")]
    assert destination.put(pages) == held(*pages)
    assert destination.inspect(["/b/", "/x/", "/a/"]) == [*held(pages[2]), None, *held(pages[1])]
    assert destination.put([]) == destination.inspect([]) == []


def test_the_expected_content_is_replaced(destination):
    old = document("/a/", "old")
    new = document("/a/", "new", expected=old.digest)
    destination.put([old])
    assert destination.put([new]) == destination.inspect(["/a/"]) == held(new)


def test_a_write_whose_answer_was_lost_can_be_repeated(destination):
    page = document("/a/", "new", expected="something older")
    assert destination.put([page]) == destination.put([page]) == held(page)


@pytest.mark.parametrize("expected", [None, "another digest"])
@pytest.mark.parametrize("ours", [True, False])
def test_unexpected_content_is_kept_unless_overwritten(destination, ours, expected):
    there, other = document("/a/", "there", stamped=ours), document("/b/")
    destination.put([there])
    outcomes = destination.put([document("/a/", expected=expected), other])
    assert outcomes == [Conflict(ours), *held(other)]
    assert destination.inspect(["/a/"]) == held(there)

    forced = document("/a/", overwrite=True)
    assert destination.put([forced]) == destination.inspect(["/a/"]) == held(forced)


def test_removal_takes_only_the_named_paths_and_can_be_repeated(destination):
    destination.remove(["/a/"])
    parent, child = document("/a/"), document("/a/b/")
    destination.put([parent, child])
    destination.remove(["/never/", "/a/", "/a/"])
    assert destination.inspect(["/a/", "/a/b/"]) == [None, *held(child)]


@pytest.mark.parametrize("successor_finished", [False, True])
def test_a_superseded_writer_changes_nothing(destination, connect, successor_finished):
    page = document("/a/")
    destination.put([page])
    successor = connect(10)
    if successor_finished:
        successor.close()
    for attempt in (
        lambda: destination.fence(9),
        lambda: destination.put([document("/a/", "stale", overwrite=True)]),
        lambda: destination.put([document("/b/")]),
        lambda: destination.remove(["/a/"]),
    ):
        with pytest.raises(DestinationError):
            attempt()
    assert connect().inspect(["/a/", "/b/"]) == [*held(page), None]


def test_a_lower_epoch_does_not_disturb_a_higher_one(destination, connect):
    successor = connect(10)
    destination.close()
    with pytest.raises(DestinationError):
        connect(8)
    successor.fence(10)
    assert successor.put([document("/a/")]) == held(document("/a/"))


def test_writing_needs_an_epoch(destination, connect):
    destination.close()
    for client in (connect(), destination):
        with pytest.raises(DestinationError):
            client.put([document("/a/")])
    destination.fence(10)
    assert destination.put([document("/a/")]) == held(document("/a/"))


def test_nothing_from_a_busy_writer_lands_after_the_fence(connect):
    def write_forever(client, started):
        for number in count():
            client.put([document("/a/", str(number), overwrite=True)] * 2)
            started.set()
            client.remove(["/a/"])

    with ThreadPoolExecutor(1) as pool:
        for epoch in range(1, 100, 2):
            started = Event()
            writing = pool.submit(write_forever, connect(epoch), started)
            assert started.wait(60)
            final = document("/a/", f"epoch {epoch + 1}", overwrite=True)
            assert connect(epoch + 1).put([final]) == held(final)
            assert isinstance(writing.exception(), DestinationError)
            assert connect().inspect(["/a/"]) == held(final)

"""What every destination promises. A kind joins with a `KIND_harness` fixture, named below."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from threading import Event

import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.urls import file_name
from seo_pipeline.destinations import open_destination
from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import SKIPPED, Conflict, DestinationError
from seo_pipeline.destinations.s3.settings import S3Settings
from seo_pipeline_tests.support.documents import Harness, at, bare, document, held, post_document

FENCING = ["directory"]
ASKING = ["s3", "wordpress"]
"""Those that cannot stop a writer, and so call `proceed`."""
FILES = ["directory", "s3"]


def cases(kinds):
    """Only a directory needs no server."""
    return [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "directory")) for kind in kinds]


def only(kinds):
    return pytest.mark.parametrize("harness", cases(kinds), indirect=True)


@pytest.fixture
def directory_harness(tmp_path):
    def plant(path):
        file = tmp_path / "public" / file_name(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")

    return Harness(lambda: DirectoryDestination(tmp_path / "public"), plant)


@pytest.fixture
def s3_harness(bucket, tmp_path):
    config = SiteConfig.model_construct(destination=S3Settings(**bucket.settings))
    return Harness(
        lambda: open_destination(config, tmp_path),
        lambda path: bucket.write(file_name(path), b"mine"),
    )


@pytest.fixture
def wordpress_harness(wordpress, project):
    config = SiteConfig.model_validate({**project.config, "destination": wordpress.settings()})

    def plant(path):
        wordpress.api("POST", "pages", {"slug": path.strip("/"), "title": "a", "status": "publish"})

    return Harness(lambda: open_destination(config, project.directory), plant, post_document)


@pytest.fixture(params=cases(FENCING + ASKING))
def harness(request):
    return request.getfixturevalue(f"{request.param}_harness")


@pytest.fixture
def connect(harness):
    """Opens one more client of the same site, fenced at the epoch if one is given."""
    with ExitStack() as stack:

        def connect(epoch=None):
            client = harness.open()
            stack.callback(client.close)
            if epoch is not None:
                client.fence(epoch)
            return client

        yield connect


@pytest.fixture
def destination(connect):
    return connect(9)


def following(confirmed, new):
    return replace(new, expected=confirmed.digest, receipt=confirmed.receipt)


def test_the_preflight_passes_and_leaves_nothing(destination):
    before = list(destination.listing())
    assert all(isinstance(limit, str) for limit in destination.check())
    assert list(destination.listing()) == before


def test_a_page_is_stored_read_back_and_listed(harness, destination, connect):
    page = harness.document("/a/", "Größe")
    assert destination.inspect([page.location]) == destination.read([page.location]) == [None]
    (confirmed,) = destination.put([page])
    assert confirmed.digest == page.digest
    reader, location = connect(), following(confirmed, page).location
    assert reader.inspect([location]) == reader.inspect([page.location]) == [confirmed]
    assert "Größe".encode() in reader.read([location])[0]
    assert [one.path for one in reader.listing()].count("/a/") == 1


@only(FILES)
def test_a_file_keeps_its_path_and_every_byte(destination, connect):
    paths = ["/", "/a/b/c/", "/a.html", "/sitemap.xml", "/nuts&bolts/größe 東京/", "/a+b%20c/"]
    files = [document(path, f"{path}\r\n" * 20_000) for path in paths]
    assert bare(destination.put(files)) == held(*files)
    assert connect().read(at(*paths)) == [file.body for file in files]
    assert sorted(one.path for one in connect().listing()) == sorted(paths)


@only(FILES)
def test_a_document_is_skipped_unless_all_that_it_links_to_is_stored(harness, destination):
    harness.plant("/b/")
    links = {"/a/": (), "/b/": (), "/c/": ("/a/", "/b/"), "/d/": ("/c/",), "/e/": ("/a/",)}
    links["/f/"] = ("/not-in-this-put/",)
    a, _, _, _, e, _ = pages = [document(path, after=after) for path, after in links.items()]
    outcomes = bare(destination.put(pages))
    assert outcomes == [*held(a), Conflict(ours=False), SKIPPED, SKIPPED, *held(e), SKIPPED]
    assert destination.read(at("/c/", "/d/", "/f/")) == [None] * 3


def test_answers_come_in_the_order_asked(harness, destination):
    c, a, b, absent = (harness.document(path, path) for path in ("/c/", "/a/", "/b/", "/x/"))
    assert bare(destination.put([c, a, b])) == held(c, a, b)
    answers = destination.inspect([b.location, absent.location, a.location])
    assert bare(answers) == [*held(b), None, *held(a)]
    assert destination.put([]) == destination.inspect([]) == destination.read([]) == []


@pytest.mark.parametrize("receipt_is_known", [True, False])
def test_the_expected_content_is_replaced(harness, destination, receipt_is_known):
    (old,) = destination.put([harness.document("/a/", "old")])
    new = following(old if receipt_is_known else bare([old])[0], harness.document("/a/", "new"))
    assert bare(destination.put([new])) == bare(destination.inspect([new.location])) == held(new)


def test_a_write_whose_answer_was_lost_can_be_repeated(harness, destination):
    page = harness.document("/a/", "new", expected="something older")
    first = destination.put([page])
    assert destination.put([page]) == first and bare(first) == held(page)
    assert [one.path for one in destination.listing() if one.path.startswith("/a")] == ["/a/"]


def test_a_write_that_expects_an_older_revision_is_a_conflict(harness, destination):
    (first,) = destination.put([harness.document("/a/", "first")])
    second = following(first, harness.document("/a/", "second"))
    destination.put([second])
    late, other = following(first, harness.document("/a/", "late")), harness.document("/b/")
    conflict, stored = destination.put([late, other])
    assert isinstance(conflict, Conflict) and conflict.ours
    assert bare([stored, *destination.inspect([late.location])]) == held(other, second)
    assert bare(destination.put([replace(late, overwrite=True)])) == held(late)


def test_anothers_page_is_left_alone(harness, destination):
    harness.plant("/a/")
    assert destination.put([harness.document("/a/")]) == [Conflict(ours=False)]


@only(FILES)
@pytest.mark.parametrize("expected", [None, "another digest"])
@pytest.mark.parametrize("ours", [True, False])
def test_an_unexpected_file_is_kept_unless_overwritten(destination, ours, expected):
    there = document("/a/", "there", stamped=ours)
    destination.put([there])
    assert destination.put([document("/a/", expected=expected)]) == [Conflict(ours)]
    assert bare(destination.inspect(at("/a/"))) == held(there)

    forced = document("/a/", overwrite=True)
    assert bare(destination.put([forced])) == bare(destination.inspect(at("/a/"))) == held(forced)


def test_a_page_that_has_vanished_is_written_again(harness, destination):
    (old,) = destination.put([harness.document("/a/")])
    again = following(old, harness.document("/a/"))
    destination.remove([again.location])
    assert bare(destination.put([again])) == held(again)


def test_removal_takes_only_what_is_named_and_can_be_repeated(harness, destination):
    leaving, staying, never = map(harness.document, ("/a/", "/ab/", "/never/"))
    destination.remove([leaving.location])
    confirmed, _ = destination.put([leaving, staying])
    location = following(confirmed, leaving).location
    destination.remove([never.location, location, location])
    assert bare(destination.inspect([location, staying.location])) == [None, *held(staying)]


@only(FILES)
def test_removal_spares_the_files_below(destination):
    parent, child = document("/a/"), document("/a/b/")
    destination.put([parent, child])
    destination.remove(at("/a/"))
    assert bare(destination.inspect(at("/a/", "/a/b/"))) == [None, *held(child)]


def test_writing_needs_an_epoch(harness, destination, connect):
    page = harness.document("/a/")
    destination.close()
    for client in (connect(), destination):
        with pytest.raises(DestinationError):
            client.put([page])
    destination.fence(10)
    assert bare(destination.put([page])) == held(page)


@only(ASKING)
def test_a_writer_that_may_not_proceed_changes_nothing(harness, destination):
    def refuse():
        raise InterruptedError

    page, other = harness.document("/a/"), harness.document("/b/")
    (confirmed,) = destination.put([page])
    destination.fence(10, refuse)
    with pytest.raises(InterruptedError):
        destination.put([other])
    with pytest.raises(InterruptedError):
        destination.remove([following(confirmed, page).location])
    assert destination.inspect([page.location, other.location]) == [confirmed, None]


@only(FENCING)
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
        lambda: destination.remove(at("/a/")),
    ):
        with pytest.raises(DestinationError):
            attempt()
    assert connect().inspect(at("/a/", "/b/")) == [*held(page), None]


@only(FENCING)
def test_a_lower_epoch_does_not_disturb_a_higher_one(destination, connect):
    successor = connect(10)
    destination.close()
    with pytest.raises(DestinationError):
        connect(8)
    successor.fence(10)
    assert successor.put([document("/a/")]) == held(document("/a/"))


@only(FENCING)
def test_nothing_from_a_busy_writer_lands_after_the_fence(connect):
    def write_forever(client, started):
        for number in count():
            client.put([document("/a/", str(number), overwrite=True)] * 2)
            started.set()
            client.remove(at("/a/"))

    with ThreadPoolExecutor(1) as pool:
        for epoch in range(1, 100, 2):
            started = Event()
            writing = pool.submit(write_forever, connect(epoch), started)
            assert started.wait(60)
            final = document("/a/", f"epoch {epoch + 1}", overwrite=True)
            assert connect(epoch + 1).put([final]) == held(final)
            assert isinstance(writing.exception(), DestinationError)
            assert connect().inspect(at("/a/")) == held(final)

"""How many requests a first build to S3 takes and in what order, counted without a server."""

import re
from collections import Counter
from io import BytesIO
from threading import Barrier

import pytest
from botocore.exceptions import ClientError

from seo_pipeline.destinations.protocol import SKIPPED, DestinationError, Location
from seo_pipeline.destinations.s3 import bucket
from seo_pipeline.destinations.s3.destination import S3Destination
from seo_pipeline.destinations.s3.settings import S3Settings
from seo_pipeline.domain.digests import digest
from seo_pipeline_tests.support.clock import SkippingClock
from seo_pipeline_tests.support.documents import bare, document, held
from seo_pipeline_tests.support.outcomes import fresh_build, on_sqlite, town

SETTINGS = {"kind": "s3", "bucket": "sites"}


def error(status, code="", **headers):
    about = {"HTTPStatusCode": status, "HTTPHeaders": headers}
    return ClientError({"ResponseMetadata": about, "Error": {"Code": code}}, "")


class Client:
    """Stands in for boto3's. It notes each link that is written before its page was read back."""

    def __init__(self):
        self.keys, self.read_back, self.early = {}, set(), []
        self.requests = Counter()
        self.before_put = lambda key: None

    def put_object(self, **request):
        key, body = request["Key"], request["Body"]
        self.requests[key] += 1
        self.before_put(key)
        if request.get("IfMatch") != (digest(self.keys[key]) if key in self.keys else None):
            raise error(412)
        links = re.findall(r'<a href="/(region-[^"]*)"', body.decode())
        self.early += {f"{link}index.html" for link in links} - self.read_back
        self.keys[key] = body

    def get_object(self, **request):
        self.requests[key := request["Key"]] += 1
        if key not in self.keys:
            raise error(404)
        self.read_back.add(key)
        return {"Body": BytesIO(self.keys[key]), "ETag": digest(self.keys[key])}

    def list_objects_v2(self, **_):
        return {}

    def close(self):
        pass


@pytest.fixture
def client(monkeypatch):
    client = Client()
    monkeypatch.setattr(bucket, "connect", lambda *_, **__: client)
    return client


@pytest.fixture
def destination(client):
    destination = S3Destination(S3Settings(**SETTINGS), SkippingClock())
    destination.check()
    destination.fence(1)
    return destination


def chain(name, length):
    paths = [f"/{name}{number}/" for number in range(length)]
    return [document(path, after=tuple(paths[:n][-1:])) for n, path in enumerate(paths)]


@on_sqlite
def test_only_the_first_pages_of_a_lane_take_more_than_two_requests(project, driver, client):
    project.rows = [town(number) for number in range(10, 50)]
    project.rows += [town(number, region="Region 2") for number in range(50, 53)]
    project.save()
    expected = fresh_build(project)
    project.config["destination"] = SETTINGS
    project.save()
    driver.run()
    towns = {key: count for key, count in client.requests.items() if "/town-" in key}
    twice = {*range(10, 16), *range(30, 36), 50, 51}
    assert {int(re.findall(r"\d+", key)[-1]): count for key, count in towns.items()} == {
        number: 4 if number in twice else 2 for number in range(10, 53)
    }
    assert client.early == []
    assert {key: client.keys[key] for key in towns} == {key: expected[key] for key in towns}


def test_chains_are_written_side_by_side(destination, client):
    together = Barrier(destination.chains, timeout=30)
    client.before_put = lambda key: together.wait()
    pages = [page for n in range(destination.chains) for page in chain(f"{n}-", 3)]
    assert bare(destination.put(pages)) == held(*pages)


def test_a_chain_stops_soon_after_a_pause(destination, client):
    def proceed():
        if client.keys:
            raise InterruptedError

    destination.fence(1, proceed)
    with pytest.raises(InterruptedError):
        destination.put(chain("a", 40))
    assert len(client.keys) == 16


@pytest.mark.parametrize("code", ["SlowDown", "InternalError"])
def test_the_rest_of_a_chain_waits_after_throttling_and_is_otherwise_skipped(
    destination, client, code
):
    def refuse(key):
        raise error(503, code)

    client.before_put = refuse
    _, second = destination.put(chain("a", 2))
    assert second.retry_after == 1 if code == "SlowDown" else second is SKIPPED
    assert "a1/index.html" not in client.requests


@pytest.mark.parametrize(
    ("status", "wait", "tries"), [(429, "30", 4), (429, "31", 1), (400, "", 1)]
)
def test_a_read_is_repeated_unless_the_wait_is_long(destination, client, status, wait, tries):
    def refuse(**request):
        client.requests[request["Key"]] += 1
        raise error(status, **{"retry-after": wait})

    client.get_object = refuse
    with pytest.raises(DestinationError, match=f"cannot read s3://sites/: HTTP {status}"):
        destination.read([Location("/a/")])
    assert client.requests["a/index.html"] == tries

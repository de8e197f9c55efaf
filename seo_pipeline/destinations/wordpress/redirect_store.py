"""The plugin's records of old URLs, in the terms of each of its versions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from seo_pipeline.destinations.wordpress.client import Client
from seo_pipeline.destinations.wordpress.lookup import Finder, in_lists
from seo_pipeline.destinations.wordpress.preflight import PLUGIN_VERSION
from seo_pipeline.domain.batches import chunks

_LONGEST_PATHS = 2000
"""In one query. Each also has a name there, which may be longer than it is."""
_MOST_PATHS = 100


class Record(NamedTuple):
    """With neither a post nor a URL to lead to, the old URL answers 404."""

    to: int = 0
    url: str = ""
    target: str = ""
    """This is the redirect's `to` as it was given, for `adopt`."""
    digest: str = ""

    @classmethod
    def of(cls, data: Mapping[str, Any] | None) -> "Record":
        return cls(**{name: data[name] for name in cls._fields if data and name in data})


class Store:
    _route = f"/seo-pipeline/v{PLUGIN_VERSION}/redirects"

    def __init__(self, client: Client, finder: Finder) -> None:
        self._client, self._finder = client, finder
        self._type = client.settings.post_type
        self._under = "".join(f"/{unquote(slug)}" for slug in finder.under)

    def fit(self, path: str, record: Record) -> Record | None:
        """Return the record as it would be kept, or None if it could not be served."""
        return record

    def read(self, paths: Sequence[str]) -> dict[str, Record]:
        found: list[Any] = []
        for keys in in_lists(map(self._key, paths), _LONGEST_PATHS):
            for some in map(enumerate, chunks(keys, _MOST_PATHS)):
                query: dict[str, Any] = {f"paths[{number}]": key for number, key in some}
                found += self._client.get(self._route, post_type=self._type, **query)
        return dict(zip(paths, map(Record.of, found), strict=True))

    def write(self, records: Mapping[str, Record]) -> None:
        given = [{"path": self._key(path), **record._asdict()} for path, record in records.items()]
        self._client.post(self._route, {"post_type": self._type, "redirects": given})

    def every(self) -> Iterator[tuple[str, Record]]:
        after = ""
        while page := self._client.get(f"{self._route}/all", post_type=self._type, after=after):
            after = page[-1]["name"]
            for data in page:
                if data["type"] == self._type and data["path"].startswith(f"{self._under}/"):
                    yield data["path"].removeprefix(self._under), Record.of(data)

    def _key(self, path: str) -> str:
        return self._under + path


class FirstVersionStore(Store):
    """It leads only from where a post could have been to a post, and keeps no paths."""

    _route = "/seo-pipeline/v1/urls"

    def fit(self, path: str, record: Record) -> Record | None:
        is_page_path = self._type == "page" and path == path.lower()
        if record.url or not (is_page_path or self._finder.slug_problem(path) is None):
            return None
        return record._replace(target="")

    def write(self, records: Mapping[str, Record]) -> None:
        urls = [
            {"path": self._key(path), "to": record.to, "digest": record.digest}
            for path, record in records.items()
            if self.fit(path, record)
        ]
        self._client.post(self._route, {"post_type": self._type, "urls": urls})

    def every(self) -> Iterator[tuple[str, Record]]:
        return iter(())

    def _key(self, path: str) -> str:
        return "/".join(self._finder.slugs(path))

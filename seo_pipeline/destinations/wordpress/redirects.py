"""Old URLs: the plugin's record of which ones redirect, and which ones are gone."""

from collections.abc import Mapping, Sequence
from typing import Any

from seo_pipeline.content.renderers.posts import Redirect
from seo_pipeline.destinations.protocol import Document, Held, Location, Outcome, Refused
from seo_pipeline.destinations.wordpress.client import Client, Failed
from seo_pipeline.destinations.wordpress.lookup import Finder
from seo_pipeline.destinations.wordpress.preflight import PLUGIN_NAMESPACE, Profile

_ROUTE = f"/{PLUGIN_NAMESPACE}/urls"
_UNSERVED = "unserved:"
"""This starts the receipt of a redirect that has no plugin to serve it."""
_READ_AT_ONCE = 20


class OldUrls:
    def __init__(self, client: Client, profile: Profile, finder: Finder) -> None:
        self._client, self._finder, self._has_plugin = client, finder, profile.has_plugin

    def put(self, redirects: Sequence[tuple[Document, Redirect]]) -> list[Outcome]:
        if not self._has_plugin:  # `check` says so, and a move must not fail every deploy
            return [Held(document.digest, _UNSERVED + document.digest) for document, _ in redirects]
        slugs = self._finder.slugs
        try:
            targets = self._finder.nodes({slugs(redirect.to) for _, redirect in redirects})
            wanted = {
                document.path: {"to": targets[slugs(redirect.to)].id, "digest": document.digest}
                for document, redirect in redirects
                if slugs(redirect.to) in targets
            }
            stored = self._read(list(wanted))
            if changed := {path: url for path, url in wanted.items() if stored[path] != url}:
                self._write(changed)
                stored.update(self._read(list(changed)))
        except Failed as failure:
            return [failure.refusal(partial=failure.transient)] * len(redirects)
        return [
            Held(stored[document.path].get("digest", ""))
            if document.path in wanted
            else Refused(f"it cannot redirect to {redirect.to}, which WordPress does not have")
            for document, redirect in redirects
        ]

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        if not self._has_plugin:
            receipts = (location.receipt or "" for location in locations)
            unserved = (receipt if receipt.startswith(_UNSERVED) else None for receipt in receipts)
            return [Held(text.removeprefix(_UNSERVED), text) if text else None for text in unserved]
        stored = self._read([location.path for location in locations])
        records = (stored[location.path] for location in locations)
        return [Held(record["digest"]) if record.get("to") else None for record in records]

    def end(self, paths: Sequence[str]) -> None:
        """Have them answer 404, where WordPress would guess at a post with a similar slug."""
        if self._has_plugin and paths:
            self._write({path: {"to": 0, "digest": ""} for path in paths})

    def _key(self, path: str) -> str:
        return "/".join(self._finder.slugs(path))

    def _read(self, paths: Sequence[str]) -> dict[str, dict[str, Any]]:
        found = {}
        for start in range(0, len(paths), _READ_AT_ONCE):
            some = paths[start : start + _READ_AT_ONCE]
            keys = {f"paths[{number}]": self._key(path) for number, path in enumerate(some)}
            query: dict[str, Any] = {"post_type": self._client.settings.post_type, **keys}
            records = self._client.get(_ROUTE, **query)
            found.update({path: record or {} for path, record in zip(some, records, strict=True)})
        return found

    def _write(self, records: Mapping[str, Mapping[str, object]]) -> None:
        urls = [{"path": self._key(path), **record} for path, record in records.items()]
        self._client.post(_ROUTE, {"post_type": self._client.settings.post_type, "urls": urls})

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
"""Starts the receipt of a redirect that was accepted with no plugin there to serve it."""
_READ_AT_ONCE = 20


class OldUrls:
    def __init__(self, client: Client, profile: Profile, finder: Finder) -> None:
        self._client, self._finder, self._has_plugin = client, finder, profile.has_plugin

    def put(self, redirects: Sequence[tuple[Document, Redirect]]) -> list[Outcome]:
        if not self._has_plugin:  # `check` says so, and a move must not fail every deploy
            return [Held(one.digest, _UNSERVED + one.digest) for one, _ in redirects]
        slugs = self._finder.slugs
        try:
            targets = self._finder.nodes({slugs(redirect.to) for _, redirect in redirects})
            wanted = {
                one.path: {"to": targets[slugs(redirect.to)].id, "digest": one.digest}
                for one, redirect in redirects
                if slugs(redirect.to) in targets
            }
            held = self._read(list(wanted))
            if changed := {path: one for path, one in wanted.items() if held[path] != one}:
                self._write(changed)
                held.update(self._read(list(changed)))
        except Failed as failure:
            return [failure.refusal(partial=failure.transient)] * len(redirects)
        return [
            Held(held[one.path].get("digest", ""))
            if one.path in wanted
            else Refused(f"it cannot redirect to {redirect.to}, which WordPress does not have")
            for one, redirect in redirects
        ]

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        if not self._has_plugin:
            receipts = (one.receipt or "" for one in locations)
            return [
                Held(one.removeprefix(_UNSERVED), one) if one.startswith(_UNSERVED) else None
                for one in receipts
            ]
        held = self._read([one.path for one in locations])
        records = (held[one.path] for one in locations)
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

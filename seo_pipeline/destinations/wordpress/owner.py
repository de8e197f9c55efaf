"""The record of who publishes to a place, kept in a draft reusable block.

Visitors never see one, no list of pages or posts has it, and it needs no plugin.
"""

import re
from typing import NamedTuple

from seo_pipeline.destinations.wordpress.client import Client, Failed
from seo_pipeline.destinations.wordpress.preflight import BLOCKS_ROUTE
from seo_pipeline.domain.digests import digest_of

_TITLE = "seo-pipeline: which project publishes here (please keep)"
_RECORD = re.compile(r"<!-- seo-pipeline-owner ((?:[0-9a-f]{2})*) -->")
_TRIES = 4


class _Block(NamedTuple):
    id: int
    record: bytes | None


class OwnerRecord:
    def __init__(self, client: Client, site: str) -> None:
        self._client = client
        settings = client.settings
        place = [settings.post_type, (settings.under or "").strip("/"), site]
        self._slug = f"seo-pipeline-owner-{digest_of(place)[:24]}"

    def read(self) -> bytes | None:
        block = self._block()
        return block.record if block else None

    def write(self, record: bytes, replaces: bytes | None) -> bool:
        """Look, write and look again, which also settles a lost reply and a race to be first."""
        content = f"<!-- seo-pipeline-owner {record.hex()} -->"  # no filter changes hex digits
        body = {"title": _TITLE, "slug": self._slug, "status": "draft", "content": content}
        failure = Failed("WordPress did not keep it")
        for attempt in range(_TRIES + 1):
            block = self._block()
            held = block.record if block else None
            if held == record or held not in (None, replaces):
                return held == record
            if attempt == _TRIES or not failure.transient:
                break
            self._client.clock.sleep(min(failure.retry_after or 0.2 * attempt, 10))
            try:
                self._client.post(BLOCKS_ROUTE + (f"/{block.id}" if block else ""), body)
            except Failed as refusal:
                failure = refusal
        cause = f"cannot store the record of who publishes here, a reusable block: {failure}"
        raise Failed(cause, failure.status, failure.code, failure.retry_after)

    def _block(self) -> _Block | None:
        """Drafts may share a slug, and then the oldest counts."""
        query = {"slug": self._slug, "status": "any", "context": "edit"}
        for data in self._client.each(BLOCKS_ROUTE, **query, _fields="id,content.raw"):
            found = _RECORD.search(data["content"]["raw"])
            return _Block(data["id"], bytes.fromhex(found[1]) if found else None)
        return None

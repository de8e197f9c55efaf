"""Assigns each page to a partition, where it stays for as long as its row allows."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

from seo_pipeline.content.site_files import shard_name
from seo_pipeline.domain.digests import digest
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff

BATCH_SIZE = 1000

# Dagster gives these a meaning in partition keys, or cannot show them.
_RESERVED = re.compile(r"[%|,\[\]()\\\x00-\x1f\x7f]|\.(?=\.)")
_LONGEST_NAME = 80


@lru_cache(maxsize=4096)
def _escaped(value: str | None) -> str:
    if value is None:
        return "(empty)"
    name = _RESERVED.sub(lambda match: f"%{ord(match[0]):02X}", value)
    return name if len(name) <= _LONGEST_NAME else f"{name[:60]}-{digest(value.encode())[:12]}"


class Partitioner:
    def __init__(self, diff: Diff) -> None:
        self._types = diff.snapshot.config.types
        self._keys = {partition.id: partition.key for partition in diff.known.partitions}
        self._known = diff.known
        self._open_batch: Counter[str] = Counter()

    @cached_property
    def _sizes(self) -> Counter[str]:
        known = self._known.whole.by_id.values()
        return Counter(self._keys[page.partition_id] for page in known if not page.removed)

    def keys(self, pages: Sequence[DesiredPage]) -> dict[DesiredPage, str]:
        """A bad row that does not say where it belongs joins other pages of its type."""
        keys = {page: self._key(page) for page in pages if not self._is_adrift(page)}
        if len(keys) == len(pages):
            return keys
        filled = [
            *(key for key, size in self._sizes.items() if size),
            *dict.fromkeys(keys.values()),
        ]
        first_of_type = {key.partition("/")[0]: key for key in reversed(filled)}
        for page in filter(self._is_adrift, pages):
            keys[page] = first_of_type.get(page.type) or self._key(page)
        return keys

    def _is_adrift(self, page: DesiredPage) -> bool:
        unplaced = not page.rows and not page.known and page.partition_value is None
        return unplaced and self._types[page.type].partition_by not in (None, "page")

    def _key(self, page: DesiredPage) -> str:
        column = self._types[page.type].partition_by
        current = self._keys[page.known.partition_id] if page.known else None
        if current and current.partition("/")[0] != page.type:  # its type was renamed
            current = None
        if current and not page.rows:
            return current
        if column:
            value = page.key if column == "page" else page.partition_value
            return f"{page.type}/{_escaped(value)}"
        if current and re.fullmatch(r"\d{4,}", current.partition("/")[2]):
            return current
        while self._sizes[key := f"{page.type}/{self._open_batch[page.type]:04}"] >= BATCH_SIZE:
            self._open_batch[page.type] += 1
        self._sizes[key] += 1
        return key

    def shard(self, page_type: str, key: str) -> str:
        return shard_name(page_type if self._types[page_type].partition_by == "page" else key)

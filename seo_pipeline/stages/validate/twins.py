"""Finds twins: pages of one locale with the same title or description, or nearly the same text.

A batch probes the index and joins it in one write, which the site's lock serializes. So of two
twins one always meets the other, whichever workers have leased them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from seo_pipeline.config.checks import Checks
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks.quality import finding
from seo_pipeline.content.checks.signatures import bucket_of, estimate, jaccard, lowest_estimate
from seo_pipeline.content.checks.words import shingles_of, shown_html, text_of, words_of
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.catalog import revisions, twins
from seo_pipeline.ledger.catalog.twins import TwinEntry
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.validate.commit import Checked

BUCKET_LIMIT = 16
"""Boilerplate puts thousands of pages in one bucket. True twins share others too."""
_MOST_COMPARED = 4
_NEAR = "near_duplicate"
_NAMED = {
    _NEAR: r"its text is \S+ the same as that of (.+)",
    "duplicate_title": r"(.+) has the same title",
    "duplicate_description": r"(.+) has the same description",
}
"""These read a twin's name back from the messages below, which is how releases have stored it."""


def flag_twins(tx: Transaction, config: SiteConfig, batch: Sequence[Checked]) -> None:
    """Add to the findings of each page that is a twin, and put the batch in the index."""
    page_ids = [checked.page.id for checked in batch]
    live = twins.published_revisions(tx, page_ids)
    earlier = twins.of_pages(tx, page_ids)
    kept = set(live.values()) - {checked.job.revision_id for checked in batch}
    twins.drop(tx, [entry for entry in earlier if entry.revision_id not in kept])

    # Whoever comes first wins: pages that are live, and then those that were not twins before.
    were_twins = {entry.page_id for entry in earlier if entry.yields_to}
    ordered = sorted(batch, key=lambda new: (new.page.id not in live, new.page.id in were_twins))
    entrants = [(checked, entry) for checked in ordered if (entry := _entry(checked, live))]
    checks = {entry: config.types[checked.page.type].checks for checked, entry in entrants}
    index = _Index(tx, checks, live)
    twins.drop(tx, index.outdated)
    index.texts.update((checked.job.revision_id, checked.revision) for checked in batch)
    for checked, entry in entrants:
        checked.findings.extend(index.findings(entry, checks[entry]))
        if entry.published or all(found.severity != "fail" for found in checked.findings):
            index.add(entry)
    twins.add(tx, index.added, index.places)


def foreseen(tx: Transaction, config: SiteConfig, checked: Checked) -> list[Finding]:
    """Return the findings that `flag_twins` would give a page now, and change nothing."""
    live, checks = (
        twins.published_revisions(tx, [checked.page.id]),
        config.types[checked.page.type].checks,
    )
    if not (entry := _entry(checked, live)):
        return []
    index = _Index(tx, {entry: checks}, live)
    index.texts[entry.revision_id] = checked.revision
    return list(index.findings(entry, checks))


def twin_named_by(found: Finding) -> str | None:
    match = _NAMED.get(found.check) and re.fullmatch(_NAMED[found.check], found.message, re.DOTALL)
    return match[1] if match else None


def _entry(checked: Checked, live: Mapping[int, int]) -> TwinEntry | None:
    job, page, _, _, signature = checked
    if signature is None or job.revision_id is None:
        return None
    published = live.get(page.id) == job.revision_id
    # In a batch, a page that is live meets only others that are, and those may pass.
    entry = TwinEntry(job.revision_id, page.id, signature, {}, page.name, published, True, True)
    entry.locale = split_type(page.type)[1]
    return entry


class _Index:
    """Holds the index's buckets that one batch falls in."""

    def __init__(
        self, tx: Transaction, entrants: Mapping[TwinEntry, Checks], live: Mapping[int, int]
    ) -> None:
        self._live = live
        self._keys = {entry: entry.signature.keys for entry in entrants}
        members = twins.members(tx, sorted(set().union(*self._keys.values())))
        stored = twins.load(tx, set().union(*members.values()))
        self.outdated = [entry for entry in stored.values() if entry.outdated]
        self._buckets: dict[int, list[TwinEntry]] = defaultdict(list)
        for key, ids in members.items():
            self._buckets[key] = [stored[n] for n in ids if n in stored and stored[n].counts]
        # Before any of the batch is added, so that one query brings every text that is needed.
        needed = {
            other.revision_id
            for entry, checks in entrants.items()
            if not members.keys().isdisjoint(entry.signature.bands)
            for other in self._candidates(entry, checks)
        }
        self.texts = revisions.load(tx, needed) if needed else {}
        self._shingles: dict[int, set[bytes]] = {}
        self.added: list[TwinEntry] = []
        self.places: list[tuple[int, int]] = []

    def add(self, entry: TwinEntry) -> None:
        if keys := self._keys[entry]:
            self.added.append(entry)
        for key in keys:
            if len(bucket := self._buckets[key]) < BUCKET_LIMIT:
                bucket.append(entry)
                self.places.append((key, entry.revision_id))

    def findings(self, entry: TwinEntry, checks: Checks) -> Iterator[Finding]:
        if self._buckets.keys().isdisjoint(self._keys[entry]):
            return
        for other in self._candidates(entry, checks):
            similarity = jaccard(self._shingles_of(entry), self._shingles_of(other))
            if similarity >= checks.near_duplicate.similarity:
                _record_winner(entry, other, _NEAR)
                message = f"its text is {similarity:.0%} the same as that of {other.name}"
                yield finding(_NEAR, checks.near_duplicate, "body", message)
                break
        for field in ("title", "description"):
            name, digest = f"duplicate_{field}", getattr(entry.signature, field)
            if digest is None:
                continue
            rivals = self._rivals(entry, name, [bucket_of(digest)])
            if same := [rival for rival in rivals if getattr(rival.signature, field) == digest]:
                other = min(same, key=lambda rival: _precedence(rival, name))
                _record_winner(entry, other, name)
                message = f"{other.name} has the same {field}"
                yield finding(name, getattr(checks, name), field, message)

    def _rivals(self, entry: TwinEntry, check: str, keys: Iterable[int]) -> list[TwinEntry]:
        """Return the pages in these buckets that would win if they were this page's twins."""
        is_live = entry.page_id in self._live
        return [
            other
            for other in {other for key in keys for other in self._buckets.get(key, ())}
            if other.page_id != entry.page_id
            and other.locale == entry.locale  # two locales' keys may be equal by chance
            and entry.page_id not in other.yields_to.get(check, ())
            and (other.published or not is_live or (other.passed and not entry.published))
        ]

    def _candidates(self, entry: TwinEntry, checks: Checks) -> list[TwinEntry]:
        """Return the few rivals whose text is worth comparing in full."""
        if not (rivals := self._rivals(entry, _NEAR, entry.signature.bands)):
            return []
        threshold = checks.near_duplicate.similarity
        lowest, sketch = lowest_estimate(threshold), entry.signature.sketch
        guesses = {other: estimate(sketch, other.signature.sketch) for other in rivals}
        close = {other: guess for other, guess in guesses.items() if guess >= lowest}
        # Among those that look like twins, the original is the one to name.
        ranks = {twin: (-min(close[twin], threshold), _precedence(twin, _NEAR)) for twin in close}
        return sorted(ranks, key=ranks.__getitem__)[:_MOST_COMPARED]

    def _shingles_of(self, entry: TwinEntry) -> set[bytes]:
        if entry.revision_id not in self._shingles:
            text = text_of(shown_html(self.texts[entry.revision_id].content.body))
            words = words_of(text, by_dictionary=entry.locale is not None)
            self._shingles[entry.revision_id] = set(shingles_of(words))
        return self._shingles[entry.revision_id]


def _precedence(entry: TwinEntry, check: str) -> tuple[bool, bool, int]:
    return check in entry.yields_to, not entry.published, entry.revision_id


def _record_winner(entry: TwinEntry, winner: TwinEntry, check: str) -> None:
    """Remember who won, so that the winner is never flagged for being like its own copy."""
    entry.yields_to[check] = [*winner.yields_to.get(check, ())[:BUCKET_LIMIT], winner.page_id]

"""Finds twins: pages of one locale with the same title or description, or nearly the same text.

A batch joins the index under the site's lock, and only if no other has since its probe. So of two
twins one always meets the other, whichever workers have leased them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.checks.passages import Passages
from seo_pipeline.content.checks.quality import finding
from seo_pipeline.content.checks.signatures import bucket_of, estimates, jaccard, lowest_estimate
from seo_pipeline.content.checks.words import shown_html, text_of
from seo_pipeline.domain.content import Finding, Revision
from seo_pipeline.domain.pages import split_type
from seo_pipeline.ledger.catalog import revisions, twins
from seo_pipeline.ledger.catalog.twins import TwinEntry
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.validate.commit import Checked
from seo_pipeline.stages.validate.compute import checks_of, fails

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


class Probe:
    """What a batch meets in the index. Making one only reads, so it need not hold the lock."""

    def __init__(self, tx: Transaction, snapshot: Snapshot, batch: Sequence[Checked]) -> None:
        self._basis = _basis(tx, batch)
        page_ids = [checked.page.id for checked in batch]
        live, earlier = twins.published_revisions(tx, page_ids), twins.of_pages(tx, page_ids)
        kept = set(live.values()) - {checked.job.revision_id for checked in batch}
        self._replaced = [entry for entry in earlier if entry.revision_id not in kept]

        # Whoever comes first wins: pages that are live, and then those that were not twins before.
        were_twins = {entry.page_id for entry in earlier if entry.yields_to}
        ordered = sorted(batch, key=lambda it: (it.page.id not in live, it.page.id in were_twins))
        entrants = {entry: checked for checked in ordered if (entry := _entry(checked, live))}
        self._index = index = _Index(tx, snapshot, entrants, live, self._replaced)
        self.findings: dict[int, list[Finding]] = {}
        """These are of the pages that are twins, by their ids."""
        for entry, checked in entrants.items():
            if found := list(index.findings(entry)):
                self.findings[entry.page_id] = found
            if entry.published or not fails([*checked.findings, *found]):
                index.add(entry)

    def is_current(self, tx: Transaction, batch: Sequence[Checked]) -> bool:
        """Tell whether it was made for this batch, and no other has joined the index since."""
        return _basis(tx, batch) == self._basis

    def join(self, tx: Transaction, batch: Sequence[Checked]) -> None:
        """Add to the findings of each page that is a twin, and put the batch in the index."""
        for checked in batch if self.findings else ():
            checked.findings.extend(self.findings.get(checked.page.id, ()))
        twins.drop(tx, [*self._replaced, *self._index.outdated])
        twins.add(tx, self._index.added, self._index.places)


def _basis(tx: Transaction, batch: Sequence[Checked]) -> object:
    failing = [checked.job.id for checked in batch if checked.findings and fails(checked.findings)]
    return twins.version(tx), tx.site.plan_id, [checked.job.id for checked in batch], failing


def foreseen(tx: Transaction, snapshot: Snapshot, checked: Checked) -> list[Finding]:
    """Return the findings that validation would give a page now, and change nothing."""
    return Probe(tx, snapshot, [checked]).findings.get(checked.page.id, [])


def twin_named_by(found: Finding) -> str | None:
    match = _NAMED.get(found.check) and re.fullmatch(_NAMED[found.check], found.message, re.DOTALL)
    return match[1] if match else None


def _entry(checked: Checked, live: Mapping[int, int]) -> TwinEntry | None:
    job, page, signature = checked.job, checked.page, checked.signature
    if signature is None or job.revision_id is None:
        return None
    published = live.get(page.id) == job.revision_id
    # In a batch, a page that is live meets only others that are, and those may pass.
    entry = TwinEntry(job.revision_id, page.id, signature, {}, page.type, page.key, published)
    entry.passed = entry.counts = True
    entry.locale = split_type(page.type)[1]
    return entry


Buckets = dict[int, list[TwinEntry]]
Rank = tuple[float, bool, bool, int]


class _Index:
    """Holds the index's buckets that one batch falls in."""

    def __init__(
        self,
        tx: Transaction,
        snapshot: Snapshot,
        entrants: Mapping[TwinEntry, Checked],
        live: Mapping[int, int],
        replaced: Iterable[TwinEntry],
    ) -> None:
        self._entrants, self._live = entrants, live
        self._checks = {
            entry: checks_of(snapshot, new.page.type) for entry, new in entrants.items()
        }
        self._keys = {entry: entry.signature.keys for entry in entrants}
        members = twins.members(tx, sorted(set().union(*self._keys.values())))
        gone = {entry.revision_id for entry in replaced}
        stored = twins.load(tx, set().union(*members.values()) - gone)
        self.outdated = [entry for entry in stored.values() if entry.outdated]
        self._earlier: Buckets = {
            key: [stored[n] for n in ids if n in stored and stored[n].counts]
            for key, ids in members.items()
        }
        winners = (ids for entry in stored.values() for ids in entry.yields_to.values())
        self._known = set(live).union((entry.page_id for entry in stored.values()), *winners)
        """Any other page is new here, and so yields to all of its locale."""
        self._is_one_locale = len({entry.locale for entry in (*stored.values(), *entrants)}) == 1
        self._joined: Buckets = {}
        """These hold the pages of the batch that have been added."""
        # For the whole batch at once, so that one query brings every text that is needed.
        self._ranked = {entry: self._closest(entry, self._earlier) for entry in entrants}
        needed = {other.revision_id for ranked in self._ranked.values() for other in ranked}
        self._texts = revisions.load(tx, needed) if needed else {}
        self._shingles: dict[TwinEntry, Set[bytes]] = {}
        self.added: list[TwinEntry] = []
        self.places: list[tuple[int, int]] = []

    def add(self, entry: TwinEntry) -> None:
        if keys := self._keys[entry]:
            self.added.append(entry)
        for key in keys:
            if len(self._earlier.get(key, ())) + len(self._joined.get(key, ())) < BUCKET_LIMIT:
                self._joined.setdefault(key, []).append(entry)
                self.places.append((key, entry.revision_id))

    def findings(self, entry: TwinEntry) -> Iterator[Finding]:
        keys, checks = self._keys[entry], self._checks[entry].settings
        if self._earlier.keys().isdisjoint(keys) and self._joined.keys().isdisjoint(keys):
            return
        own: set[bytes] = set()
        for other in _best(self._ranked[entry] | self._closest(entry, self._joined)):
            own = own or set(self._entrants[entry].shingles)
            similarity = jaccard(own, self._shingles_of(other, self._checks[entry].passages))
            if similarity >= checks.near_duplicate.similarity:
                _record_winner(entry, other, _NEAR)
                message = f"its text is {similarity:.0%} the same as that of {other.name}"
                yield finding(_NEAR, checks.near_duplicate, "body", message)
                break
        for field in ("title", "description"):
            name, digest = f"duplicate_{field}", getattr(entry.signature, field)
            key = None if digest is None else bucket_of(digest)
            if key is None or (key not in self._earlier and key not in self._joined):
                continue
            sharing = [*self._earlier.get(key, ()), *self._joined.get(key, ())]
            same = [other for other in sharing if getattr(other.signature, field) == digest]
            if rivals := self._rivals(entry, name, same):
                other = min(rivals, key=lambda rival: _precedence(rival, name))
                _record_winner(entry, other, name)
                message = f"{other.name} has the same {field}"
                yield finding(name, getattr(checks, name), field, message)

    def _rivals(self, entry: TwinEntry, check: str, others: Iterable[TwinEntry]) -> list[TwinEntry]:
        """Select the pages that would win if they were this page's twins."""
        if self._is_one_locale and entry.page_id not in self._known:
            return list(others)
        page_id, locale, is_live = entry.page_id, entry.locale, entry.page_id in self._live
        return [
            other
            for other in others
            if other.page_id != page_id
            and other.locale == locale  # two locales' keys may be equal by chance
            and page_id not in other.yields_to.get(check, ())
            and (not is_live or other.published or (other.passed and not entry.published))
        ]

    def _closest(self, entry: TwinEntry, buckets: Buckets) -> dict[TwinEntry, Rank]:
        """Rank the few rivals in these buckets whose text is worth comparing in full."""
        if not (shared := [buckets[key] for key in entry.signature.bands if key in buckets]):
            return {}
        rivals = self._rivals(entry, _NEAR, set().union(*shared))
        threshold = self._checks[entry].settings.near_duplicate.similarity
        lowest = lowest_estimate(threshold)
        guesses = estimates(entry.signature.sketch, [other.signature.sketch for other in rivals])
        if len(guesses) > _MOST_COMPARED:
            lowest = max(lowest, min(threshold, sorted(guesses)[-_MOST_COMPARED]))
        # Among those that look like twins, the original is the one to name.
        ranks = {
            other: (-min(guess, threshold), *_precedence(other, _NEAR))
            for other, guess in zip(rivals, guesses, strict=True)
            if guess >= lowest
        }
        return {other: ranks[other] for other in _best(ranks)}

    def _shingles_of(self, entry: TwinEntry, passages: Passages) -> Set[bytes]:
        if entry not in self._shingles:
            if new := self._entrants.get(entry):
                self._shingles[entry] = set(new.shingles)
            else:
                revision = self._texts[entry.revision_id]
                self._shingles[entry] = _stored_shingles(revision, passages)
        return self._shingles[entry]


def _best(ranks: Mapping[TwinEntry, Rank]) -> list[TwinEntry]:
    return sorted(ranks, key=ranks.__getitem__)[:_MOST_COMPARED]


@lru_cache(maxsize=256)  # the pages that fill boilerplate's buckets meet every batch
def _stored_shingles(revision: Revision, passages: Passages) -> frozenset[bytes]:
    return frozenset(passages.split(text_of(shown_html(revision.content.body))).shingles)


def _precedence(entry: TwinEntry, check: str) -> tuple[bool, bool, int]:
    return check in entry.yields_to, not entry.published, entry.revision_id


def _record_winner(entry: TwinEntry, winner: TwinEntry, check: str) -> None:
    """Remember who won, so that the winner is never flagged for being like its own copy."""
    entry.yields_to[check] = [*winner.yields_to.get(check, ())[:BUCKET_LIMIT], winner.page_id]

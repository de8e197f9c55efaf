"""Gives pages the sections that the ledger has for them already."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager

from seo_pipeline.domain.errors import PageError
from seo_pipeline.ledger.catalog import sections
from seo_pipeline.ledger.catalog.sections import Stored
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.draft.section_chain import SectionChain


class StoredSections:
    def __init__(
        self,
        read: Callable[[], AbstractContextManager[Transaction]],
        chains: Collection[SectionChain],
        *,
        expired_too: bool = False,
    ) -> None:
        """This settles which requests the chains make. `fill` then gives them the replies."""
        self._read, self._expired_too = read, expired_too
        self._asked: set[str] = set()
        self.found: dict[str, Stored] = {}
        self._texts: dict[str, str] = {}
        self.load(key for chain in chains for key in chain.keys)
        for chain in chains:
            chain.keep_bought(self._texts, self.found)

    def load(self, keys: Iterable[str]) -> Mapping[str, str]:
        """Return the texts that need not be bought, by key, with those of these keys."""
        if new := set(keys) - self._asked:
            self._asked |= new
            with self._read() as tx:
                found = sections.load(tx, new)
            self.found |= found
            usable = (key for key in found if self._expired_too or not found[key].expired)
            self._texts |= {key: found[key].text for key in usable}
        return self._texts

    def add(self, texts: Mapping[str, str]) -> None:
        """Count these replies, which have just been bought, as stored."""
        self._texts |= texts

    def fill(self, chains: Iterable[SectionChain]) -> dict[SectionChain, PageError]:
        """Go as far along each chain as is stored. Return those with a prompt that failed."""
        failed, going = {}, list(chains)
        while going:
            texts = self.load(key for chain in going for key in chain.keys)
            known = {chain: len(chain.requests) for chain in going}
            for chain in going:
                try:
                    chain.take(texts)
                except PageError as error:
                    failed[chain] = error
            going = [c for c in going if len(c.requests) > known[c] and c not in failed]
        return failed

    def notes(self, chain: SectionChain) -> dict[str, str]:
        """Return reviewers' notes by section. A rewritten section hands its note on to the next."""
        notes: dict[str, str] = {}
        for name, needs in chain.needs.items():
            stored = self.found.get(chain.requests[name].key) if name in chain.requests else None
            own = [stored.note] if stored else []
            if note := next(filter(None, [*own, *map(notes.get, needs)]), None):
                notes[name] = note
        return notes

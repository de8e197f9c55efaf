"""One `.po` file's translations, checked against their messages."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, lru_cache

from seo_pipeline.content.locales import plurals, po_file
from seo_pipeline.content.locales.message_text import garbled, placeholders
from seo_pipeline.content.locales.po_file import Entry, Key
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import plural

_PLURAL_FORMS = re.compile(r"^Plural-Forms:(.*)", re.MULTILINE | re.IGNORECASE)


class Catalog:
    def __init__(self, text: str, language: str) -> None:
        """Raises `InputError` with a line, but no file."""
        self.language = language
        parsed = po_file.parse(text)
        self.obsolete = [entry for entry in parsed.entries if entry.is_obsolete]
        self.last_comments = parsed.last_comments
        entries: dict[Key, Entry] = {}
        for entry in parsed.entries:
            if not entry.is_obsolete:
                earlier = entries.get(entry.key)
                entries[entry.key] = _as_one(earlier, entry) if earlier else entry
        self.header = entries.pop((None, ""), Entry(""))
        self.own_rule = _rule_in(self.header, text)
        self.entries = {key: self._with_all_forms(entry) for key, entry in entries.items()}
        self.in_use = {key: entry for key, entry in self.entries.items() if entry.is_in_use}
        for entry in self.in_use.values():
            if problem := self.problem(entry):
                raise InputError(problem, line=entry.line)

    @cached_property
    def rule(self) -> plurals.PluralRule:
        return self.own_rule or plurals.usual_rule(self.language)

    def form(self, entry: Entry, count: Decimal) -> str:
        if entry.plural is None:
            return entry.forms[0]
        form = self.rule.form_of(plurals.whole_count(count, self.language))
        return entry.forms[min(form, len(entry.forms) - 1)]

    def problem(self, entry: Entry) -> str | None:
        """Say why a translation cannot be used."""
        if entry.plural is not None and len(entry.forms) != self.rule.forms:
            source = "the file's Plural-Forms" if self.own_rule else f"the language {self.language}"
            needed = plural(self.rule.forms, "plural form")
            return f"{source} has {needed}, but this entry has {len(entry.forms)}"
        known = placeholders(entry.text)
        if entry.plural is not None:
            known |= placeholders(entry.plural) | {"%(num)s"}
        if unknown := sorted(placeholders("\n".join(entry.forms)) - known):
            others = f"; it has {', '.join(sorted(known))}" if known else ""
            return f"the translation has {unknown[0]}, which its message lacks{others}"
        if broken := garbled("\n".join(entry.forms), known):
            return f"the translation has {broken[0]!r}; write it as {broken[1]}"
        return None

    def _with_all_forms(self, entry: Entry) -> Entry:
        """A file with no rule of its own may leave out the form for millions, as most do."""
        if entry.plural is None or self.own_rule or len(entry.forms) != self.rule.everyday_forms:
            return entry
        lacking = self.rule.forms - len(entry.forms)
        return replace(entry, forms=entry.forms + entry.forms[-1:] * lacking)


@lru_cache(maxsize=256)
def catalog_of(text: str, language: str) -> Catalog:
    return Catalog(text, language)


def _as_one(earlier: Entry, later: Entry) -> Entry:
    if any(earlier.forms) and any(later.forms) and earlier.forms != later.forms:
        cause = f"{later.text[:40]!r} has another translation on line {earlier.line}; keep one"
        raise InputError(cause, line=later.line)
    kept, other = sorted((earlier, later), key=lambda own: (not own.is_in_use, not any(own.forms)))
    notes = [line for line in other.comments if not line.startswith("#,")]
    return replace(kept, comments=tuple(dict.fromkeys([*notes, *kept.comments])))


def _rule_in(header: Entry, text: str) -> plurals.PluralRule | None:
    found = _PLURAL_FORMS.search(header.forms[0])
    if not (found and found[1].strip()) or "INTEGER" in found[1]:  # as a .pot file leaves it
        return None
    try:
        return plurals.parse_rule(found[1].strip())
    except ValueError as error:
        lines = enumerate(text.lower().split("\n"), 1)
        line = next((n for n, own in lines if '"plural-forms:' in own), header.line)
        raise InputError(f"Plural-Forms: {error}", line=line) from None

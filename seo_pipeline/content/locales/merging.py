"""Brings a catalog up to date with a site's messages, and loses nothing that a translator wrote."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from seo_pipeline.content.locales.catalogs import Catalog
from seo_pipeline.content.locales.message_text import PLACEHOLDER
from seo_pipeline.content.locales.po_file import Entry, Key, PoFile
from seo_pipeline.content.locales.translations import Message

_FORMAT_FLAG = "python-format"


def merged(
    catalog: Catalog,
    messages: Sequence[Message],
    references: Mapping[Key, Iterable[str]],
    may_be_used: Callable[[Key], bool],
) -> PoFile:
    """`may_be_used` tells whether pages may ask for an entry that is not among `messages`."""
    active, obsolete = dict(catalog.entries), list(catalog.obsolete)
    entries = [_header(catalog)]
    for message in messages:
        entry = active.pop(message.key, None)
        earlier = next((own for own in obsolete if own.key == message.key), None)
        if earlier and not entry:
            obsolete.remove(earlier)
            entry = replace(earlier, is_obsolete=False)
        entry = _fitted(entry or Entry(message.text, context=message.context), message, catalog)
        entries.append(_annotated(entry, references.get(message.key, ())))
    for entry in active.values():
        was_extracted = any(line.startswith("#:") for line in entry.comments)
        entry = _annotated(entry, ())
        has_work = any(entry.forms) or any(line[:2] != "#," for line in entry.comments)
        if may_be_used(entry.key) and (has_work or not was_extracted):
            entries.append(entry)
        elif has_work:
            obsolete.append(replace(entry, is_obsolete=True))
    return PoFile([*entries, *obsolete], catalog.last_comments)


def _header(catalog: Catalog) -> Entry:
    lines = list(filter(None, catalog.header.forms[0].split("\n")))
    code, *others = catalog.language.split("-")
    others = [own.title() if len(own) == len("Latn") else own.upper() for own in others]
    defaults = {
        "Language": "_".join([code, *others]),
        "MIME-Version": "1.0",
        "Content-Transfer-Encoding": "8bit",
    }
    ours = {"Content-Type": "text/plain; charset=UTF-8", "Plural-Forms": catalog.rule.header}
    for name, value in (defaults | ours).items():
        named = (n for n, line in enumerate(lines) if line.lower().startswith(f"{name.lower()}:"))
        if (at := next(named, None)) is None:
            lines.append(f"{name}: {value}")
        elif name in ours or not lines[at].partition(":")[2].strip():
            lines[at] = f"{name}: {value}"
    return replace(catalog.header, forms=("".join(f"{line}\n" for line in lines),))


def _fitted(entry: Entry, message: Message, catalog: Catalog) -> Entry:
    """Give an entry the message's plural. A translation that no longer fits becomes fuzzy."""
    flags, rule = [], catalog.rule
    if not message.fits(entry):
        if entry.plural is None:
            forms = [entry.forms[0] * (n == rule.form_of(1)) for n in range(rule.forms)]
            entry = replace(entry, forms=tuple(forms))
        # Where one form serves every count, the singular's wording is no sure plural.
        if any(entry.forms) and (entry.plural is not None or rule.forms == 1):
            flags.append("fuzzy")
        entry = replace(entry, plural=message.plural)
    if entry.plural is not None and not any(entry.forms):
        entry = replace(entry, forms=("",) * rule.forms)
    if catalog.problem(entry):
        flags.append("fuzzy")
    source = f"{entry.text}\n{entry.plural}"
    if "%(" in source and "%" not in PLACEHOLDER.sub("", source):
        flags.append(_FORMAT_FLAG)  # by which editors check the placeholders
    return replace(entry, comments=(*entry.comments, *(f"#, {flag}" for flag in flags)))


def _annotated(entry: Entry, references: Iterable[str]) -> Entry:
    """Replace an entry's references, and put its comments in gettext's order."""
    previous = [line for line in entry.comments if re.match(r"#~?\|", line)]
    notes = [line for line in entry.comments if not re.match(r"#(~?\||[:,])", line)]
    places = [f"#: {place}" for place in dict.fromkeys(references)]
    flags = [f"#, {', '.join(dict.fromkeys(entry.flags))}"] * bool(entry.flags)
    return replace(entry, comments=(*notes, *places, *flags, *previous))

"""A language's translations, from those of a snapshot's catalogs that it reads."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from seo_pipeline.content.locales.catalog_files import code_of, is_catalog
from seo_pipeline.content.locales.catalogs import Catalog, catalog_of
from seo_pipeline.content.locales.languages import fallbacks
from seo_pipeline.content.locales.po_file import Entry, Key, key_of

ONE = Decimal(1)


class Message(NamedTuple):
    text: str
    context: str | None = None
    plural: str | None = None

    @property
    def key(self) -> Key:
        return key_of(self.context, self.text)

    def fits(self, entry: Entry) -> bool:
        """A translation of another plural may have other placeholders."""
        if self.plural is None or entry.plural is None:
            return self.plural is None
        return key_of(None, self.plural) == key_of(None, entry.plural)


class Translations:
    def __init__(self, files: Mapping[str, str], language: str) -> None:
        texts = {code_of(name): text for name, text in files.items() if is_catalog(name)}
        codes = fallbacks(language) if texts else []
        self.catalogs = [catalog_of(texts[code], code) for code in codes if code in texts]

    def entries(self, message: Message) -> Iterator[tuple[Catalog, Entry]]:
        """Give the message's translations, the nearest first."""
        for catalog in self.catalogs:
            if (entry := catalog.in_use.get(message.key)) and message.fits(entry):
                yield catalog, entry

    def of(self, message: Message, count: Decimal = ONE) -> str | None:
        forms = (catalog.form(entry, count) for catalog, entry in self.entries(message))
        return next(filter(None, forms), None)

    def has(self, message: Message) -> bool:
        return any(all(entry.forms) for _, entry in self.entries(message))

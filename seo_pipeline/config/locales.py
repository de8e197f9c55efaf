"""`locales`: the languages in which a site is published, and its page types in each."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator

from seo_pipeline.config.language_codes import hreflang_code
from seo_pipeline.config.lists import PageList
from seo_pipeline.config.pages import PageType, Parent
from seo_pipeline.config.urls import Urls
from seo_pipeline.config.values import JsonObject, SettingError, Settings, Text
from seo_pipeline.domain.pages import translated_type
from seo_pipeline.domain.rows import Values

Link = TypeVar("Link", bound=Parent)

_ORIGINAL = " (original)"


def _prefix(text: str) -> str:
    prefix = unicodedata.normalize("NFC", f"/{text.strip().strip('/')}")
    if not re.fullmatch(r"(/\w[\w-]{0,29}){1,2}", prefix) or prefix.lower() == "/seo-pipeline":
        raise ValueError("must be one or two folders of the site, such as /de or /ch/fr")
    return prefix


class LocaleSettings(Settings):
    prefix: Annotated[Text, AfterValidator(_prefix)] | None = None
    """One or two folders that start its paths. Default: its code.

    Each path has it once, even if `url` starts from `parent.url`. `aliases` get it too, unless they
    have it. Two prefixes may not overlap.
    """
    title: Text | None = None
    """The title that its visitors see. Default: the site's."""
    vars: JsonObject = {}
    """Merged over the site's."""
    renamed_from: Text | None = None
    """Its earlier code.

    Its pages then stay the pages that they were.
    """


@dataclass(frozen=True, eq=False)
class Locale:
    """A site as it is in one language, be that its default one or one of its `locales`."""

    language: str
    prefix: str
    """This is empty for the default language."""
    title: str
    vars: Mapping[str, Any]
    urls: Urls
    renamed_from: str | None = None

    @property
    def is_default(self) -> bool:
        return not self.prefix

    @property
    def home_path(self) -> str:
        return self.path("/")

    def path(self, path: str) -> str:
        """Return where a path of the default language is in this one."""
        is_bare_home = path == "/" and self.urls.trailing_slash is False
        return (self.prefix if is_bare_home else self.prefix + path) or "/"

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.prefix}/")

    def unprefixed(self, path: str) -> str:
        return path.removeprefix(self.prefix) or "/" if self.holds(path) else path

    def type_of(self, declared: str) -> str:
        """Return the name by which the ledger knows a type's pages in this language."""
        return declared if self.is_default else translated_type(declared, self.language)

    def column(self, column: str) -> str:
        """Name the column that has a `localized` one's cells in this language."""
        return column if self.is_default else f"{column}_{self.language.replace('-', '_')}"


def with_usual_codes(given: object) -> object:
    """Read `locales` as it is written: a mapping, in which settings may be left out, or a list."""
    if isinstance(given, list) and all(isinstance(code, str) for code in given):
        given = dict.fromkeys(given)
    if not isinstance(given, dict):
        return given
    locales = {}
    for written, settings in given.items():
        try:
            code = hreflang_code(str(written))
        except ValueError as error:
            raise SettingError(str(error), written) from None
        if code in locales:
            raise SettingError(f"is the same locale as {code}", written)
        locales[code] = {} if settings is None else settings
    return locales


def original(column: str) -> str:
    """Name the cell in which a translation keeps what its row has in the default language."""
    return column + _ORIGINAL


def as_original(row: Values) -> Values:
    """Return a translation's row with the cells that it is joined by as the source has them."""
    kept = (column for column in row if column.endswith(_ORIGINAL))
    return row | {column.removesuffix(_ORIGINAL): row[column] for column in kept}


def translated(name: str, types: Mapping[str, PageType], locale: Locale) -> PageType:
    """Return a type as it is in a locale, whose pages link only to those of that locale.

    Pages are named and joined by their original cells, which no gap in a translation can part.
    """
    own = types[name]

    def joined_by(column: str, of: PageType = own) -> str:
        return original(column) if column in of.localized else column

    def link(to: Link) -> Link:
        columns = list(map(joined_by, to.column))
        return to.model_copy(update={"type": locale.type_of(to.type), "column": columns})

    def listing(of: PageList) -> PageList:
        pairs = of.match.items()
        match = {joined_by(theirs, types[of.type]): joined_by(ours) for theirs, ours in pairs}
        keys = of.keys and joined_by(of.keys)
        return of.model_copy(update={"type": locale.type_of(of.type), "match": match, "keys": keys})

    former = own.renamed_from or name, locale.renamed_from or locale.language
    is_renamed = own.renamed_from or locale.renamed_from
    changes = {
        "key": list(map(joined_by, own.key)),
        "group_by": list(map(joined_by, own.group_by)),
        "parent": own.parent and link(own.parent),
        "refs": {alias: link(ref) for alias, ref in own.refs.items()},
        "lists": {alias: listing(listed) for alias, listed in own.lists.items()},
        "partition_by": own.partition_by and joined_by(own.partition_by),
        "publish_with": own.publish_with and joined_by(own.publish_with),
        "renamed_from": translated_type(*former) if is_renamed else None,
    }
    return own.model_copy(update=changes)

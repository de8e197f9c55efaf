"""Names a translation's cells as its source does: `name_ar`, where its templates read `name`."""

import re
from collections.abc import Collection, Iterable

from seo_pipeline.config.locales import original
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.rows import Values

_CELL = r'(?:"(?:[^"\\]|\\.){0,38}"|…?.{40}…|.{1,41}?)'
_CHANGE = re.compile(rf"(?:^|; )(?P<column>[^;]+?): (?P<change>{_CELL} → {_CELL})(?=; |$)")


def source_columns(
    config: SiteConfig, type_name: str, unchanged: Collection[str] = ()
) -> dict[str, str]:
    """Map the cells that a type's rows have under another name to their columns.

    The `unchanged` ones have the text of the default language's column, and so keep its name.
    """
    own, locale = config.types.get(type_name), config.locale_of(type_name)
    if own is None or locale.is_default:
        return {}
    translations = {c: locale.column(c) for c in own.localized if c not in unchanged}
    return translations | {original(column): column for column in own.localized}


def as_in_source(row: Values, columns: dict[str, str]) -> Values:
    """A column that the row also has under its own name keeps that cell."""
    named = {columns.get(cell, cell): value for cell, value in row.items()}
    return named | {cell: value for cell, value in row.items() if cell not in columns}


def cell_changes(causes: Iterable[str]) -> set[tuple[str, str]]:
    return {
        (found["column"], found["change"]) for cause in causes for found in _CHANGE.finditer(cause)
    }


def cause_in_source(
    cause: str, columns: dict[str, str], of_original: Collection[tuple[str, str]]
) -> str:
    """A change that the default language's page had too is of a cell that fell back to it."""
    told: set[tuple[str, str]] = set()

    def renamed(found: re.Match[str]) -> str:
        cell, change = found["column"], found["change"]
        column = cell if (cell, change) in of_original else columns.get(cell, cell)
        # A helper cell comes and goes with the settings, while its column stays.
        is_helper_alone = cell == original(column) and "(no column)" in change.split(" → ")
        if is_helper_alone or (column, change) in told:
            return ""
        told.add((column, change))
        return f"; {column}: {change}"

    return _CHANGE.sub(renamed, cause).removeprefix("; ") or "site settings"

"""The expressions that a plan asks of each row: a list's `where`, and the `search` rules.

An empty cell is neither more nor less than anything, so one that breaks an expression is no fault.
"""

from typing import Any

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates import sandbox
from seo_pipeline.content.templates.sandbox import resolved
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.rows import Values


class _RowExpression:
    def __init__(self, config: SiteConfig, locale: Locale, expression: str) -> None:
        """It has no catalogs: a test of cells should not turn on a translator's wording."""
        jinja = sandbox.environment({}, html=False, locale=locale)
        self._run = sandbox.compile_expression(jinja, expression)
        self._site = sandbox.site_variables(config, locale)


class ListFilter(_RowExpression):
    def __call__(self, row: Values) -> bool:
        """Tell whether a page with this row belongs in the list. Raises `PageError`."""
        try:
            return bool(resolved(self._run(row=row, site=self._site)))
        except Exception as error:  # an expression can raise anything
            _raise_unless_of_empty_cell("where", error)
            return False


class SearchRule(_RowExpression):
    def __init__(self, config: SiteConfig, type_name: str, name: str) -> None:
        self.name, self.expression = name, config.types[type_name].search.given[name]
        super().__init__(config, config.locale_of(type_name), self.expression)

    def __call__(self, row: Values, figures: dict[str, Any]) -> Any:
        """Return None if it meets an unknown figure or an empty cell. Raises `PageError`."""
        try:
            return resolved(self._run(row=row, search=_KnownFigures(figures), site=self._site))
        except (_NotKnown, ZeroDivisionError):  # a share of no clicks is not known either
            return None
        except Exception as error:  # an expression can raise anything
            _raise_unless_of_empty_cell(f"search.{self.name}", error)
            return None


def _raise_unless_of_empty_cell(field: str, error: Exception) -> None:
    cause = str(error) or type(error).__name__
    if "NoneType" in cause or cause.startswith("'None' has no"):
        return
    if isinstance(error, TypeError) and "'str'" in cause:
        cause += "; a cell is text unless `columns` gives it a type"
    raise PageError(field, cause) from error


class _NotKnown(Exception):
    pass


class _KnownFigures(dict[str, Any]):
    """`not search.clicks` would be true of none, so reading one at all ends the rule."""

    def __getitem__(self, name: str) -> Any:
        if (figure := super().__getitem__(name)) is None:
            raise _NotKnown
        return figure

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

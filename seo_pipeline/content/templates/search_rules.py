"""A page type's `search` rules, which do nothing when they meet a figure that is not known."""

from typing import Any

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates import sandbox
from seo_pipeline.content.templates.structured_data import resolved
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.rows import Values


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


class SearchRule:
    def __init__(self, config: SiteConfig, type_name: str, name: str) -> None:
        locale = config.locale_of(type_name)
        self.name, self.expression = name, config.types[type_name].search.given[name]
        jinja = sandbox.environment({}, html=False, locale=locale)
        self._run = sandbox.compile_expression(jinja, self.expression)
        self._site = sandbox.site_variables(config, locale)

    def __call__(self, row: Values, figures: dict[str, Any]) -> Any:
        """Return None if it meets an unknown figure or an empty cell. Raises `PageError`."""
        try:
            return resolved(self._run(row=row, search=_KnownFigures(figures), site=self._site))
        except (_NotKnown, ZeroDivisionError):  # a share of no clicks is not known either
            return None
        except Exception as error:  # an expression can raise anything
            if "NoneType" in str(error):
                return None
            raise PageError(f"search.{self.name}", str(error) or type(error).__name__) from error

"""A list's `where`, which says whether a page's row belongs in it."""

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates import sandbox
from seo_pipeline.content.templates.structured_data import resolved
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.rows import Values


class ListFilter:
    def __init__(self, config: SiteConfig, locale: Locale, expression: str) -> None:
        """It has no catalogs: a test of cells should not turn on a translator's wording."""
        jinja = sandbox.environment({}, html=False, locale=locale)
        self._run = sandbox.compile_expression(jinja, expression)
        self._site = sandbox.site_variables(config, locale)

    def __call__(self, row: Values) -> bool:
        """An empty cell is neither more nor less than anything, so its row is left out."""
        try:
            return bool(resolved(self._run(row=row, site=self._site)))
        except Exception as error:  # an expression can raise anything
            if "NoneType" in str(error) or str(error).startswith("'None' has no"):
                return False
            cause = str(error) or type(error).__name__
            if isinstance(error, TypeError) and "'str'" in cause:
                cause += "; a cell is text unless `columns` gives it a type"
            raise PageError("where", cause) from error

"""The content of the home page and the 404 page, which no job drafts and no check sees."""

from collections.abc import Callable, Mapping, Sequence
from posixpath import normpath

from jinja2 import Environment
from markupsafe import escape

from seo_pipeline.config.home import HOME_TYPE, NOT_FOUND_PATH
from seo_pipeline.config.locales import Locale
from seo_pipeline.config.pages import ONE_OFF_KEY
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates import markdown_pages
from seo_pipeline.content.templates.page_templates import with_heading
from seo_pipeline.content.templates.sandbox import site_variables
from seo_pipeline.content.urls import AT_ROOT, Address
from seo_pipeline.domain.content import Content, Identity, Link

HOME = Identity(HOME_TYPE, ONE_OFF_KEY)
NOT_FOUND = Identity("_not_found", ONE_OFF_KEY)


class SitePages:
    def __init__(
        self,
        config: SiteConfig,
        files: Mapping[str, str],
        locale: Locale,
        labels: Mapping[str, str],
        jinja: Environment,
        page_variable: Callable[[str, Content, Identity], object],
    ) -> None:
        self._config, self._files, self._locale = config, files, locale
        self._labels, self._jinja, self._page_variable = labels, jinja, page_variable
        self._site = site_variables(config, locale)

    def home(self, children: Sequence[Link]) -> Content:
        title = self._site["title"]
        description = self._labels["home_description"] or _summary(title, children)
        home = self._config.home
        # One with lists is drafted as a page, and this stands in until that is published.
        if home and home.template and not home.lists:
            body = self._render(home.template, self._locale.home_path, title, HOME)
        else:
            lead = escape(self._labels["home_description"])
            body = f'<p class="lead">{lead}</p>' if lead else ""
        url = Address(self._config.base_url).absolute(self._locale.home_path)
        website = {"@type": "WebSite", "name": title, "url": url}
        return Content(title, description, with_heading(body, title), website)

    def not_found(self) -> Content:
        title, text = self._labels["not_found"], self._labels["not_found_text"]
        if template := self._config.not_found_template:
            body = self._render(template, self._locale.path(NOT_FOUND_PATH), title, NOT_FOUND)
        else:
            body = f'<p class="lead">{escape(text)}</p>'
            if self._config.home:
                home = AT_ROOT.href(self._locale.home_path)
                body += f'\n<p><a href="{home}">{escape(self._site["title"])}</a></p>'
        return Content(title, text, with_heading(body, title), noindex=True)

    def _render(self, template: str, path: str, title: str, identity: Identity) -> str:
        page = self._page_variable(path, Content(title, "", ""), identity)
        is_markdown = markdown_pages.is_markdown(template)
        jinja = (
            markdown_pages.environment(self._files, self._locale) if is_markdown else self._jinja
        )
        text = jinja.get_template(normpath(template)).render(site=self._site, page=page)
        return markdown_pages.html_of(text) if is_markdown else text


def _summary(title: str, children: Sequence[Link]) -> str:
    """Describe the home page with only the site's own words, so that it suits any language."""
    text = ", ".join(child.text for child in children[:5])
    text = f"{title}: {text}" if text else title
    return text if len(text) <= 160 else f"{text[:159].rstrip()}…"

"""One page type's patterns, expressions and template, applied to its rows."""

import re
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

from markupsafe import escape

from seo_pipeline.config.pages import OneOffType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.images import image_url
from seo_pipeline.content.locales.languages import language_name
from seo_pipeline.content.replies import Parts
from seo_pipeline.content.templates import markdown_pages
from seo_pipeline.content.templates.evaluation import Context, FieldEvaluator
from seo_pipeline.content.templates.limits.open_tags import check_closed
from seo_pipeline.content.templates.reads.inputs import TemplateInputs
from seo_pipeline.content.templates.results import (
    as_image,
    as_line,
    as_name,
    as_priority,
    as_target,
    as_time,
)
from seo_pipeline.content.templates.safe_links import without_script_urls
from seo_pipeline.content.templates.section_values import (
    AS_HTML,
    AS_WORDS,
    AS_WRITTEN,
    section_values,
)
from seo_pipeline.content.urls import clean_path
from seo_pipeline.domain.content import Content
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.search import Figures

_H1 = re.compile(r"<h1[\s>]", re.IGNORECASE)


class Prompt(NamedTuple):
    text: str
    system: str | None


class PageTemplates(TemplateInputs):
    """Each method gives one thing of a page from its context, or raises `PageError`."""

    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        super().__init__(config, type_name, files)
        self._trailing_slash = config.urls.trailing_slash
        self._base_url = config.base_url
        evaluator = FieldEvaluator(config, type_name, files)
        self._evaluate, self._is_markdown = evaluator.evaluate, evaluator.is_markdown

    def included(self, row: Mapping[str, Any]) -> bool:
        if self._type.where is None:
            return True
        return self._evaluate("where", {"row": row}, bool)

    def priority(self, context: Context) -> int:
        if self._type.priority is None:
            return 0
        return self._evaluate("priority", context, as_priority)

    def publish_after(self, context: Context) -> float | None:
        """This is in seconds since the epoch, or None when the page need not wait."""
        if self._type.publish_after is None:
            return None
        return self._evaluate("publish_after", context, partial(as_time, self._timezone))

    def path(self, context: Context) -> str:
        """Return a page's path, which has its locale's prefix once."""
        if self._locale.is_default:
            return self._path(context)
        path = self._path(self._without_prefix(context))
        is_written_out = self.url_has_locale and self._locale.holds(path)
        return path if is_written_out else self._locale.path(path)

    def _without_prefix(self, context: Context) -> Context:
        def bare(link: Context | None) -> Context | None:
            url = link and link.get("url")
            return {**link, "url": self._locale.unprefixed(url)} if link and url else link

        refs = {name: bare(ref) for name, ref in context.get("refs", {}).items()}
        return {**context, "parent": bare(context.get("parent")), "refs": refs}

    def _path(self, context: Context) -> str:
        parent = context.get("parent")
        if self._trailing_slash or not (parent and parent.get("url")):
            return clean_path(self._evaluate("url", context, str), self._trailing_slash)
        # So that `{{ parent.url }}{{ slug }}` and `{{ parent.url }}/{{ slug }}` both do as meant.
        folder = f"{parent['url'].removesuffix('/')}/"
        raw = self._evaluate("url", {**context, "parent": {**parent, "url": folder}}, str)
        return clean_path(raw.replace(f"{folder}/", folder, 1), trailing_slash=False)

    def aliases(self, context: Context) -> list[str]:
        """A pattern may give several, one to a line, or none."""
        texts: dict[str, str] = self._evaluate("aliases", self._without_prefix(context), dict)
        lines = (line.strip() for text in texts.values() for line in text.splitlines())
        return list(filter(None, lines))

    def redirect_to(self, row: Mapping[str, Any]) -> str | None:
        return self._evaluate("redirect_to", {"row": row}, as_name)

    def leaves_search(self, context: Context, path: str) -> bool:
        """Tell whether the page will be `noindex` or have a canonical, short of its sections."""
        if self.reads_page:
            context = self._with_label_and_image(context)[0]
        context = {**context, "sections": section_values(self._type.sections, {}, AS_WORDS, "text")}
        return self._noindex(context) or self._canonical(context) not in (None, path)

    def title(self, context: Context) -> str:
        if self.reads_page:
            context = _with_page(context, label=self._own_label(context))
        return self._evaluate("title", context, as_line)

    def label(self, context: Context) -> str:
        return self._own_label(context) or self.title(context)

    def prompt(self, section: str, context: Context, parts: Parts | None = None) -> Prompt:
        """`parts` are of the sections that it prints. Without them, those are blank."""
        context = self._with_label_and_image(context)[0] if self.reads_page else context
        # Only a page that a rule has refreshed has figures, which are those that it fired on.
        figures = Figures().as_json | context.get("search", {})
        context = {**context, "search": figures | {"queries": figures["queries"] or []}}
        if needs := self.section_reads.needs[section]:
            printed = {name: self._type.sections[name] for name in needs}
            values = section_values(printed, parts or {}, AS_WRITTEN, "" if parts is None else None)
            context = {**context, "sections": values}
        field, has_system = f"sections.{section}", self._type.sections[section].system
        prompt: str = self._evaluate(field, context, str.strip)
        if not (prompt or (needs and parts is None)):
            raise PageError(field, "the prompt is empty")
        if not self._locale.is_default and section in self.prompts_without_language:
            prompt += f"\n\nWrite in {language_name(self._locale.language, in_english=True)}."
        system = self._evaluate(f"{field}.system", context, str.strip) if has_system else None
        return Prompt(prompt, system or None)

    def render(
        self, context: Context, sections: Parts | None = None, stand_in: str | None = None
    ) -> Content:
        """`sections` holds what models wrote. Give a `stand_in` if it may lack some."""
        values = partial(section_values, self._type.sections, sections or {}, stand_in=stand_in)
        # Outside the body a section is its words alone.
        words = values(AS_WORDS) if self.section_reads.in_settings else {}
        title = self.title({**context, "sections": words})
        context, label, image = self._with_label_and_image(context, title)
        plain = {**context, "sections": words}
        context = {**context, "sections": values(AS_HTML)}
        has_data = bool(self._type.structured_data)
        return Content(
            title=title,
            description=self._evaluate("description", plain, as_line),
            body=self._evaluate("template", context, partial(self._as_body, title)),
            structured_data=self._evaluate("structured_data", plain, dict) if has_data else None,
            noindex=self._noindex(plain),
            sections=dict(sections) if sections else None,
            fields=self._evaluate("fields", plain, dict) if self._fields else None,
            label=label,
            image=image,
            canonical=self._other_canonical(plain),
        )

    def _noindex(self, context: Context) -> bool:
        return self._type.noindex is not None and self._evaluate("noindex", context, bool)

    def _canonical(self, context: Context) -> str | None:
        if self._type.canonical is None:
            return None
        return self._evaluate("canonical", context, partial(as_target, self._base_url))

    def _other_canonical(self, context: Context) -> str | None:
        """A page that names itself is like one that names none."""
        canonical = self._canonical(context)
        return canonical if canonical and canonical != context["page"]["url"] else None

    def _own_label(self, context: Context) -> str | None:
        label = self._evaluate("label", context, as_line) if self._type.label else None
        if label == "" and self.section_reads.in_title:
            raise PageError("label", "it is empty, and a title that uses a section cannot stand in")
        return label or None

    def _with_label_and_image(
        self, context: Context, title: str | None = None
    ) -> tuple[Context, str | None, dict[str, str] | None]:
        """Return the context with all of `page` filled in, and the label and image."""
        label, image = self._own_label(context), None
        if self.reads_page:
            context = _with_page(context, label=label or title or self.title(context))
        if self._type.image:
            image = self._evaluate("image", context, as_image)
        if self.reads_page:
            context = _with_page(context, image=image_url(image))
        return context, label, image

    @cached_property
    def _authored(self) -> str:
        return "\n".join([*self.texts.values(), repr(self._site["vars"])])

    def _as_body(self, title: str, html: str) -> str:
        check_closed(html)
        if isinstance(self._type, OneOffType):
            html = with_heading(markdown_pages.html_of(html) if self._is_markdown else html, title)
        return without_script_urls(html, self._authored)


def _with_page(context: Context, **facts: object) -> Context:
    return {**context, "page": {**context["page"], **facts}}


def with_heading(html: str, title: str) -> str:
    return html if _H1.search(html) else f"<h1>{escape(title)}</h1>\n{html}"

"""The quality checks that one page can answer alone, as a page type has set them.

`thin_content` counts the words that are not the literal text of the templates, their translations
or `vars`. A `noindex` page is exempt, and so is a hub until `min_words` is set. Scripts without
spaces are split by ICU's dictionaries.

`title_length` and `description_length` count characters on an English site, and elsewhere width: a
wide character is two, and a combining mark none.

For `broken_link` it gathers the anchors that start with `/` or `base_url`, and the page's image.
Relative links are left out.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from seo_pipeline.config.checks import Check, Length
from seo_pipeline.config.language_codes import primary
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks.authorship import Written
from seo_pipeline.content.checks.bad_urls import bad_urls
from seo_pipeline.content.checks.local_rules import by_local_rule, has_local_rules
from seo_pipeline.content.checks.passages import Passages
from seo_pipeline.content.checks.rich_results import rich_result_problems
from seo_pipeline.content.checks.template_text import Boilerplate, TemplateText
from seo_pipeline.content.checks.words import is_unspaced, text_of, width_of, words_of
from seo_pipeline.content.links import TAG_ATTRIBUTES, content_links
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.content.urls import Address, is_web_url
from seo_pipeline.domain.content import Content, Finding
from seo_pipeline.domain.wording import listed, shortened

if TYPE_CHECKING:
    from seo_pipeline.content.checks.model_text import ModelTextChecks
    from seo_pipeline.content.checks.untranslated import Untranslated

DEFAULT_MIN_WORDS = 5
_LONGEST_UNSPACED_WORD = 8
"""In characters, and on average over a page."""
_LONGEST_QUOTED = 80
_ANCHOR = re.compile(rf"<[aA]\s{TAG_ATTRIBUTES}>")

Facts = Callable[[], Mapping[str, Any]]
"""Gives the page's input. It is called only when a check needs it."""


def finding(name: str, check: Check, field: str, message: str) -> Finding:
    assert check.severity != "off"
    return Finding(name, field, check.severity, message)


class QualityChecks:
    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        self._arguments = config, type_name, files
        self._type = config.types[type_name]
        self.settings = self._type.checks
        self.own = self.settings.own
        self.locale = config.locale_of(type_name)
        self._has_local_rules = has_local_rules(self.locale)
        self._gets_characters = self.locale.is_default and is_unspaced(self.locale.language)
        self._address = Address(config.base_url)
        host = re.escape(urlsplit(config.base_url).hostname or "")
        self._may_be_internal = re.compile(rf"""=\s*["']?\s*/|//(?i:{host})""").search
        self._min_words = self.settings.thin_content.min_words
        if self._min_words is None:
            # The substance of a hub is its list of children, which the layout adds.
            others = (other for name, other in config.types.items() if name != type_name)
            parents = (other.parent for other in others)
            is_hub = any(parent and parent.type == type_name for parent in parents)
            self._min_words = 0 if is_hub else DEFAULT_MIN_WORDS

    def findings(
        self,
        content: Content,
        shown: str,
        words: list[bytes],
        facts: Facts,
        written: Sequence[Written] = (),
    ) -> Iterator[Finding]:
        if self.settings.thin_content.on and self._min_words and not content.noindex:
            yield from self._of_thinness(shown, words, self._min_words)
        yield from self._of_length("title", self.settings.title_length, content.title)
        yield from self._of_length(
            "description", self.settings.description_length, content.description
        )
        if written:
            yield from self.of_model_text.findings(written, facts())
        yield from self._of_urls(content, shown, facts)
        yield from self._of_rich_results(content)

    @cached_property
    def passages(self) -> Passages:
        # The stored twin index of a default language was made from single characters.
        literals = TemplateText(*self._arguments).literals
        return Passages(literals, by_dictionary=not self.locale.is_default)

    def links(self, content: Content, shown: str) -> set[str]:
        """The paths within the site that have to be answered."""
        if not self.settings.broken_link.on:
            return set()
        anchors = "</a>".join([*filter(self._may_be_internal, _ANCHOR.findall(shown)), ""])
        if is_web_url(image := _image_url(content)):
            anchors += f'<a href="{escape(image)}">'
        return content_links(anchors, self._address)

    def _of_thinness(self, shown: str, words: list[bytes], needed: int) -> Iterator[Finding]:
        check: Check = self.settings.thin_content
        enough = needed * _LONGEST_UNSPACED_WORD if self._gets_characters else needed
        own = self._boilerplate.own_words(words, enough)
        if self._gets_characters and own < enough:
            check = check if own < needed else by_local_rule(check, self.locale)
            words = words_of(text_of(shown), by_dictionary=True)
            own = min(own, self._dictionary_boilerplate.own_words(words, needed))
        if own < needed:
            message = f"{own} of its {len(words)} words are its own, and it needs {needed}"
            yield finding("thin_content", check, "body", message)

    def _of_length(self, field: str, check: Length, text: str) -> Iterator[Finding]:
        width = width_of(text) if self._has_local_rules else len(text)
        if text and not check.min <= width <= check.max and check.on:
            size = f"has {width} characters" if width == len(text) else f"is {width} letters wide"
            message = f"the {field} {size}, not {check.min} to {check.max}"
            is_local = check.min <= len(text) <= check.max
            level = by_local_rule(check, self.locale) if is_local else check
            yield finding(f"{field}_length", level, field, message)

    def _of_urls(self, content: Content, shown: str, facts: Facts) -> Iterator[Finding]:
        check = self.settings.bad_url
        if not (isinstance(check, Check) and check.on):
            return
        if (image := _image_url(content)) and not is_web_url(image):
            message = f"the image is left out, since {_quoted(image)} is no http(s) URL or path"
            yield finding("bad_url", check, "image", message)
        if bad := bad_urls(shown, lambda: [facts(), content.sections], lambda: self._authored):
            named = listed([_quoted(url) for url in bad])
            message = f"a link or image needs an http(s) URL or a path, not {named}"
            yield finding("bad_url", check, "body", message)

    def _of_rich_results(self, content: Content) -> Iterator[Finding]:
        check = self.settings.rich_results
        if not (isinstance(check, Check) and check.on):
            return
        problems: dict[str, list[str]] = {}
        for field, problem in rich_result_problems(content):
            problems.setdefault(field, []).append(problem)
        for field, found in problems.items():
            yield finding("rich_results", check, field, listed(found, "; "))

    @cached_property
    def of_model_text(self) -> "ModelTextChecks":
        # Imported on first use, so that sites without models start sooner.
        from seo_pipeline.content.checks.model_text import ModelTextChecks

        return ModelTextChecks(*self._arguments)

    @cached_property
    def untranslated(self) -> "Untranslated | None":
        """This is None if it is off, and in the default language and its variants."""
        config, check = self._arguments[0], self.settings.untranslated
        is_other = primary(self.locale.language) != primary(config.language)
        if not (is_other and isinstance(check, Check) and check.on):
            return None
        from seo_pipeline.content.checks.untranslated import Untranslated

        return Untranslated(check, *self._arguments)

    @cached_property
    def _boilerplate(self) -> Boilerplate:
        return Boilerplate(*self._arguments, by_dictionary=not self.locale.is_default)

    @cached_property
    def _dictionary_boilerplate(self) -> Boilerplate:
        return Boilerplate(*self._arguments, by_dictionary=True)

    @cached_property
    def _authored(self) -> str:
        return "\n".join(PageTemplates(*self._arguments).texts.values())


def _image_url(content: Content) -> str:
    return content.image["url"] if content.image else ""


def _quoted(url: str) -> str:
    return repr(shortened(url, _LONGEST_QUOTED)) if url else "an empty cell"

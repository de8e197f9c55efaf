"""Runs one field of a page type, and turns whatever goes wrong into a `PageError` that names it.

A field is a key of `site.yaml`, such as `title` or `template`, or a prompt, as `sections.intro`.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from traceback import walk_tb
from typing import Any, TypeVar

from jinja2 import Environment, Template, UndefinedError

from seo_pipeline.config.pages import OneOffType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates import markdown_pages, sandbox, structured_data, syntax
from seo_pipeline.content.templates.sandbox import resolved
from seo_pipeline.domain.errors import PageError

Context = Mapping[str, Any]
"""`row`, `parent` and `refs`; `rows`, `lists` and `page` too where they are read."""
Result = TypeVar("Result")

_NO_ATTRIBUTE = re.compile(r"'(dict object|None)' has no attribute ('.*')")


class MissingName(PageError):
    """A template read a name that does not exist, or a part of something that is none."""


class FieldEvaluator:
    """Compiles each field when it is first asked for."""

    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        self._type, self._locale = config.types[type_name], config.locale_of(type_name)
        self._fields, self._files = config.post_fields, files
        self._site = sandbox.site_variables(config, self._locale)
        is_one_off = isinstance(self._type, OneOffType)
        self.is_markdown = is_one_off and markdown_pages.is_markdown(self._type.template)
        self._compiled: dict[str, Callable[[Context], Any]] = {}

    @cached_property
    def _plain_jinja(self) -> Environment:
        return sandbox.environment(self._files, html=False, locale=self._locale)

    def evaluate(self, field: str, context: Context, finish: Callable[[Any], Result]) -> Result:
        """`finish` turns what the field gives into a value, and may refuse it by raising."""
        try:
            run = self._compiled.get(field) or self._compile(field)
            return finish(resolved(run({**context, "site": self._site})))
        except UndefinedError as error:
            raise MissingName(field, self._location(error) + _missing(str(error))) from error
        except Exception as error:  # A template can raise anything; it costs this page only.
            cause = str(error) or type(error).__name__
            raise PageError(field, self._location(error) + cause) from error

    def _compile(self, field: str) -> Callable[[Context], Any]:
        source: Any = getattr(self._type, field, None)
        run: Callable[[Context], Any]
        if field.startswith("sections."):
            section, _, key = field.removeprefix("sections.").partition(".")
            file = self._type.sections[section].files[key or "prompt"]
            run = self._plain_jinja.get_template(file).render
        elif field == "template" and self.is_markdown:
            jinja = markdown_pages.environment(self._files, self._locale)
            run = jinja.get_template(source).render
        elif field == "template":
            jinja = sandbox.environment(self._files, html=True, locale=self._locale)
            run = jinja.get_template(source).render
        elif field == "structured_data":
            run = structured_data.compile_structured_data(self._plain_jinja, source)
        elif field in ("image", "aliases"):
            pairs = source if field == "image" else enumerate(source)
            patterns = {str(key): text for key, text in pairs if text}
            run = partial(
                _render_each, {k: self._plain_jinja.from_string(t) for k, t in patterns.items()}
            )
        elif field == "fields":
            run = structured_data.compile_object(self._plain_jinja, self._fields)
        elif field in syntax.EXPRESSION_KEYS:
            run = sandbox.compile_expression(self._plain_jinja, source)
        else:
            run = self._plain_jinja.from_string(source).render
        self._compiled[field] = run
        return run

    def _location(self, error: Exception) -> str:
        """The innermost template line in the traceback, which Jinja has rewritten to name them."""
        places = [
            f"{frame.f_code.co_filename}:{line}: "
            for frame, line in walk_tb(error.__traceback__)
            if sandbox.template_text(self._files, frame.f_code.co_filename) is not None
        ]
        return places[-1] if places else ""


def _render_each(templates: Mapping[str, Template], context: Context) -> dict[str, str]:
    return {key: template.render(context) for key, template in templates.items()}


def _missing(message: str) -> str:
    if not (match := _NO_ATTRIBUTE.fullmatch(message)):
        return message
    if match[1] == "None":
        return f"{match[2]} is read from something that is none; test it first with `if`"
    return f"there is no column or key named {match[2]}"

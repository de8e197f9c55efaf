"""The Jinja environment that every template, pattern and expression runs in."""

import posixpath
import re
from collections.abc import Mapping, MutableMapping
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, MethodType
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.translations import Translations
from seo_pipeline.content.templates import translating
from seo_pipeline.content.templates.call_forms import called
from seo_pipeline.content.templates.filters import all_filters, blank
from seo_pipeline.content.templates.loop_limit import loop_items

MAX_RENDERED = 10_000_000
TOO_LARGE = f"the page is over the limit of {MAX_RENDERED:,} characters"
BUILTIN_PREFIX = "seo-pipeline/"
_BUILTIN_FOLDER = Path(__file__).parents[1] / "builtin"
# No template can spell these names; only `_Generator` applies them.
_BLANK_FILTER = "<blank>"
_LOOP_FILTER = "<loop>"
_OF_JINJA = ("_loop_vars", "_block_vars")
"""Jinja adds these arguments to calls in loops and blocks."""
_NEEDS_ESCAPING = re.compile("""[&<>"']""").search


def environment(
    files: Mapping[str, str],
    *,
    html: bool,
    locale: Locale | None = None,
    dialect: translating.Dialect | None = None,
) -> Environment:
    """A sandbox over `files` and the built-in templates. `html` turns escaping on.

    `dialect` is for messages whose markup is not just HTML.
    """
    return _Sandbox(files, html, locale, dialect)


def site_variables(config: SiteConfig, locale: Locale | None = None) -> dict[str, Any]:
    """What templates see as `site`, by default in the default language."""
    locale = locale or config.default_locale
    return {
        "name": config.name,
        "title": locale.title or config.name,
        "base_url": config.base_url,
        "language": locale.language,
        "vars": locale.vars,
        **({"prefix": locale.prefix} if config.locales else {}),
    }


def template_text(files: Mapping[str, str], name: str) -> str | None:
    name = posixpath.normpath(name)
    return _builtin_templates().get(name, files.get(name))


def candidate_names(name: str, including: str | None) -> list[str]:
    """List what `name` may mean in `including`: a file in the site folder, else beside it."""
    from_site = posixpath.normpath(name)
    if including is None or from_site.startswith(BUILTIN_PREFIX):
        return [from_site]
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(including), name))
    return [beside] if including.startswith(BUILTIN_PREFIX) else [from_site, beside]


def resolve_name(files: Mapping[str, str], name: str, including: str | None) -> str | None:
    found = (n for n in candidate_names(name, including) if template_text(files, n) is not None)
    return next(found, None)


@cache
def _builtin_templates() -> dict[str, str]:
    return {
        BUILTIN_PREFIX + file.relative_to(_BUILTIN_FOLDER).as_posix(): file.read_text("utf-8")
        for file in _BUILTIN_FOLDER.rglob("*")
        if file.suffix in (".html", ".css", ".svg", ".txt", ".xml") and file.is_file()
    }


def escaped(value: object) -> str:
    """Escape a value for printing. Making each one a `Markup` would be most of a render."""
    if type(value) is Markup or (type(value) is str and not _NEEDS_ESCAPING(value)):
        return value
    return str(value) if type(value) in (int, float) else escape(value)


class OpenRow(dict[str, Any]):
    """A row for a template that serves pages of several types. A column that it lacks is empty."""

    def __missing__(self, column: str) -> None:
        return None


class _Generator(CodeGenerator):
    """Compiles `~` and `for` so that an empty cell is no text and no items, and loops count."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        for concat in list(node.find_all(nodes.Concat)):
            concat.nodes = [self._filtered(part, _BLANK_FILTER) for part in concat.nodes]
        for loop in list(node.find_all(nodes.For)):
            loop.iter = self._filtered(loop.iter, _LOOP_FILTER)
        translating.prepare_calls(node, self._filtered)
        super().visit_Template(node, frame)
        self.writeline("escape = environment.escaped")

    def _filtered(self, node: nodes.Node, name: str) -> nodes.Filter:
        place = {"lineno": node.lineno, "environment": self.environment}
        return nodes.Filter(node, name, [], [], None, None, **place)


class _Sandbox(ImmutableSandboxedEnvironment):
    code_generator_class = _Generator
    intercepted_binops = frozenset({"*"})
    escaped = staticmethod(escaped)

    def __init__(
        self,
        files: Mapping[str, str],
        html: bool,
        locale: Locale | None = None,
        dialect: translating.Dialect | None = None,
    ) -> None:
        super().__init__(
            loader=FunctionLoader(self._source),
            autoescape=html,
            undefined=StrictUndefined,
            finalize=blank,
            auto_reload=False,
            cache_size=-1,
            extensions=["jinja2.ext.loopcontrols", translating.TransTag],
        )
        self._files = files
        self._joined: dict[tuple[str, str], str] = {}
        self.filters = all_filters(locale) | {_BLANK_FILTER: blank, _LOOP_FILTER: loop_items}
        translations = Translations(files, locale.language) if locale else Translations({}, "")
        dialect = dialect or (translating.HTML if html else translating.TEXT)
        self._translator = translator = translating.Translator(translations, dialect)
        self.filters |= translator.filters
        self.globals |= translator.functions
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": str}
        # Random, like the `random` filter.
        del self.globals["lipsum"]

    def compile(self, source: Any, name: Any = None, *others: Any, **options: Any) -> Any:
        if options or not isinstance(source, str):
            return super().compile(source, name, *others, **options)
        return _code_of(source, name, *others[:1], html=bool(self.autoescape))

    def _source(self, name: str) -> tuple[str, str, None] | None:
        text = template_text(self._files, name)
        return None if text is None else (text, name, None)

    def join_path(self, template: str, parent: str) -> str:
        key = (template, parent)
        if key not in self._joined:
            self._joined[key] = resolve_name(self._files, template, parent) or template
        return self._joined[key]

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Every render copies these, and Jinja's ChainMap is several times slower to copy.
        return {**self.globals, **(d or {})}

    def call(self, context: Context, function: Any, /, *args: Any, **named: Any) -> Any:
        # Jinja's checks of a callable cost more than translating a message does.
        if type(function) is not MethodType or function.__self__ is not self._translator:
            return super().call(context, function, *args, **named)
        return called(function, args, {key: named[key] for key in named if key not in _OF_JINJA})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        # Repeating text would fill the memory before any of it reached the page.
        for items, times in ((left, right), (right, left)):
            repeats = isinstance(items, str | list | tuple) and isinstance(times, int)
            if repeats and len(items) * times > MAX_RENDERED:
                raise ValueError(TOO_LARGE)
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Keys come first, so that a column named `items` is the cell and not the method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


@lru_cache(maxsize=512)
def _code_of(source: str, name: str | None, filename: str | None = None, *, html: bool) -> CodeType:
    """Compile a text once, since each plan and each save in `dev` meets nearly the same ones."""
    return Environment.compile(_Sandbox({}, html), source, name, filename)

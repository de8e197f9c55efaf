"""The Jinja environment that every template, pattern and expression runs in."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import BuiltinMethodType, CodeType, MethodType
from typing import Any, cast

from jinja2 import (
    Environment,
    FunctionLoader,
    StrictUndefined,
    Template,
    TemplateSyntaxError,
    Undefined,
    nodes,
)
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.translations import Translations
from seo_pipeline.content.templates import translating
from seo_pipeline.content.templates.compiling import HIDDEN_FILTERS, Generator
from seo_pipeline.content.templates.filters.call_forms import called
from seo_pipeline.content.templates.filters.table import all_filters
from seo_pipeline.content.templates.limits import costs, meter, operators

BUILTIN_PREFIX = "seo-pipeline/"
_BUILTIN_FOLDER = Path(__file__).parents[1] / "builtin"
_OF_JINJA = ("_loop_vars", "_block_vars")
"""Jinja adds these arguments to calls in loops and blocks."""
_METHODS = (BuiltinMethodType, MethodType)
_FORMATS = ("format", "format_map")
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
    if type(value) in (int, float):
        return str(value)
    html = escape(value)
    if len(html) > meter.SMALL:
        meter.foresee(len(html))
    return html


class OpenRow(dict[str, Any]):
    """A row for a template that serves pages of several types. A column that it lacks is empty."""

    def __missing__(self, column: str) -> None:
        return None


class _Template(Template):
    """Each run has a meter of its own, which what it includes or calls shares."""

    def render(self, variables: Mapping[str, Any] = {}, /, **more: Any) -> str:
        # Without Jinja's, which copies the variables twice and joins whatever is printed.
        context = self._context({**self.globals, **variables, **more})
        printed = self.root_render_func(context)
        try:
            return meter.within_limits(self._key, meter.joined, printed, context.parent)
        except Exception:
            self.environment.handle_exception()  # which raises it with the template's lines

    def evaluate(self, variables: Mapping[str, Any] = {}, /, **more: Any) -> Any:
        """Return what the template sets `result` to."""
        context = self._context({**self.globals, **variables, **more})
        return meter.within_limits(self._key, self._result, context, context.parent)

    def _context(self, variables: dict[str, Any]) -> Context:
        # All templates have the same globals, so it needs no copy of their names.
        return Context(self.environment, variables, self.name, self.blocks)

    def _result(self, context: Context) -> Any:
        for _ in self.root_render_func(context):
            pass
        result = context.vars["result"]
        if type(result) in operators.SCALARS or isinstance(result, str | Undefined):
            return result
        # What `map` puts off must be metered too.
        whole = list(result) if isinstance(result, Iterator) else result
        operators.size_of(whole)
        return result if whole is result else iter(whole)

    @cached_property
    def _key(self) -> object:
        """This is the same in each environment that has the template."""
        return self.name, self.root_render_func.__code__


def evaluator(jinja: Environment, expression: nodes.Expr) -> Callable[..., Any]:
    """Compile an expression to a function of its variables, which may give an `Undefined`."""
    assignment = nodes.Assign(nodes.Name("result", "store"), expression, lineno=1)
    tree = nodes.Template([assignment], lineno=1).set_environment(jinja)
    return cast(_Template, jinja.from_string(cast(nodes.Template, tree))).evaluate


def resolved(value: object) -> object:
    """The value of an expression: an unknown name raises, and `a if b` may give None."""
    if isinstance(value, StrictUndefined):
        value._fail_with_undefined_error()
    return None if isinstance(value, Undefined) else value


def compile_expression(jinja: Environment, text: str) -> Callable[..., Any]:
    return evaluator(jinja, parsed_expression(jinja, text))


def parsed_expression(jinja: Environment, text: str) -> nodes.Expr:
    parser = Parser(jinja, text, state="variable")
    expression = parser.parse_expression()
    if not parser.stream.eos:
        raise TemplateSyntaxError(f"unexpected {parser.stream.current.value!r}", 1)
    return expression


class _Sandbox(ImmutableSandboxedEnvironment):
    code_generator_class = Generator
    template_class = _Template
    intercepted_binops = frozenset(operators.BINARY)
    escaped = staticmethod(escaped)
    new_buffer = staticmethod(meter.new_buffer)
    concat = staticmethod(meter.joined_block)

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
            finalize=operators.printable,
            auto_reload=False,
            cache_size=-1,
            extensions=["jinja2.ext.loopcontrols", translating.TransTag],
        )
        self._files = files
        self._safe: dict[tuple[type, str], bool] = {}
        self._joined: dict[tuple[str, str], str] = {}
        self.filters = all_filters(locale) | HIDDEN_FILTERS
        self.tests |= operators.TESTS
        self.binop_table |= operators.BINARY
        translations = Translations(files, locale.language) if locale else Translations({}, "")
        dialect = dialect or (translating.HTML if html else translating.TEXT)
        self._translator = translator = translating.Translator(translations, dialect)
        self.filters |= translator.filters
        self.globals |= translator.functions | {"range": operators.bounded_range}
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
        meter.spend(costs.CALL_STEPS)  # each `include` comes by here
        key = (template, parent)
        if key not in self._joined:
            self._joined[key] = resolve_name(self._files, template, parent) or template
        return self._joined[key]

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Every render copies these, and Jinja's ChainMap is several times slower to copy.
        return {**self.globals, **(d or {})}

    def call(self, context: Context, function: Any, /, *args: Any, **named: Any) -> Any:
        # Jinja's checks of a callable cost more than a macro or a message does.
        kind = type(function)
        own = named and {key: named[key] for key in named if key not in _OF_JINJA}
        if kind is MethodType and function.__self__ is self._translator:
            return operators.made(called(function, args, own))
        meter.spend(costs.CALL_STEPS)
        if kind is Macro:
            return function(context.eval_ctx, *args, **own)
        if kind in _METHODS:
            args = costs.charge_method(function, args, own)
            if isinstance(function.__self__, str):
                return operators.made(function(*args, **own))
        elif kind is LoopContext and args:
            args = (meter.loop_items(args[0]), *args[1:])
        return operators.made(super().call(context, function, *args, **named))

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Jinja's answer is slow, and turns only on these two.
        if (key := (type(obj), attr)) not in self._safe:
            self._safe[key] = super().is_safe_attribute(obj, attr, value)
        return self._safe[key]

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        if (
            type(value) in _METHODS
            and value.__name__ in _FORMATS
            and isinstance(value.__self__, str)
        ):
            return operators.formatting(self, value.__self__, value.__name__)
        return None

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Keys come first, so that a column named `items` is the cell and not the method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


@lru_cache(maxsize=512)
def _code_of(source: str, name: str | None, filename: str | None = None, *, html: bool) -> CodeType:
    """Compile a text once, since each plan and each save in `dev` meets nearly the same ones."""
    return Environment.compile(_Sandbox({}, html), source, name, filename)

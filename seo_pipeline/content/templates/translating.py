"""`_`, its kin and `trans` in templates.

Jinja's own versions trust a message as markup and as a format, be it a cell or a translation.

Here only a message that the template quotes has markup and placeholders, and a translation may use
only the markup of its message. `_(row.kind)` is looked up and printed as text.
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from jinja2 import Environment, TemplateSyntaxError, Undefined, nodes
from jinja2.ext import InternationalizationExtension
from jinja2.parser import Parser
from markupsafe import Markup

from seo_pipeline.content.locales.formats import as_decimal
from seo_pipeline.content.locales.message_calls import quoted_text, text_arguments
from seo_pipeline.content.locales.message_text import TAG, as_characters, pieces
from seo_pipeline.content.locales.translations import ONE, Message, Translations

_DOUBLED_PERCENT = re.compile(r"(?<!%)%%(?![%(])")


class Quoted(str):
    """A message that a template spells out. Only such a one has markup and placeholders."""


class Authored(Markup):
    """A part of a message that is its author's markup."""


class Dialect(NamedTuple):
    """What counts as markup in a template's output, and how a message's parts are put together."""

    markup: re.Pattern[str] | None
    join: Callable[[list[object]], str]


def _as_text(parts: list[object]) -> str:
    return "".join(map(str, parts))


def _as_html(parts: list[object]) -> str:
    """Plain text stays so until it is printed, or `slug` and `truncate` would meet entities."""
    has_markup = any(isinstance(part, Markup) for part in parts)
    return Markup().join(parts) if has_markup else _as_text(parts)  # type: ignore[arg-type]


TEXT, HTML = Dialect(None, _as_text), Dialect(TAG, _as_html)


class TransTag(InternationalizationExtension):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        environment.newstyle_gettext = True  # type: ignore[attr-defined]

    def _parse_block(self, parser: Parser, allow_pluralize: bool) -> tuple[list[str], str]:
        try:
            return super()._parse_block(parser, allow_pluralize)
        except TemplateSyntaxError as error:
            if str(error.message).startswith("expected token"):
                example = "{% trans name=row.name %}{{ name }}{% endtrans %}"
                parser.fail(f"`trans` prints only plain names, as in {example}", error.lineno)
            raise

    def _make_node(
        self, singular: str, plural: str | None, *others: Any, **named: Any
    ) -> nodes.Output:
        if "%(" not in f"{singular}{plural}":  # translators see `100% free` as it was written
            singular = _DOUBLED_PERCENT.sub("%", singular)
            plural = plural and _DOUBLED_PERCENT.sub("%", plural)
        return super()._make_node(singular, plural, *others, **named)


def prepare_calls(tree: nodes.Node, filtered: Callable[[nodes.Node, str], nodes.Expr]) -> None:
    """Apply `Translator.filters` to the calls in a tree that is about to be compiled."""
    for call in list(tree.find_all(nodes.Call)):
        arguments = text_arguments(call)
        for place, argument in enumerate(arguments.values()):
            if quoted_text(argument) is not None:
                call.args[place] = filtered(argument, "<quoted>")
        if arguments and getattr(call.node, "name", None) == "_":
            call.node = filtered(call.node, "<gettext>")


class Translator:
    def __init__(self, translations: Translations, dialect: Dialect) -> None:
        self._translations = translations
        self._dialect = dialect
        self._labels: dict[Quoted, object] = {}

    @property
    def functions(self) -> dict[str, Callable[..., object]]:
        own: Any = (self.gettext, self.ngettext, self.pgettext, self.npgettext)
        return {"_": self.gettext} | {function.__name__: function for function in own}

    @property
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"<quoted>": Quoted, "<gettext>": self._unshadowed}

    def _unshadowed(self, value: object) -> object:
        """`_` is also the usual name for what a loop ignores. A macro of that name still wins."""
        return value if callable(value) and not isinstance(value, Undefined) else self.gettext

    def gettext(self, text: object, /, **values: object) -> object:
        if values or type(text) is not Quoted:
            return self._translated(None, text, None, ONE, values)
        if text not in self._labels:  # most messages are such labels, and the same on every page
            self._labels[text] = self._translated(None, text, None, ONE, values)
        return self._labels[text]

    def pgettext(self, context: object, text: object, /, **values: object) -> object:
        return self._translated(str(context), text, None, ONE, values)

    def ngettext(self, text: object, plural: object, num: object, /, **values: object) -> object:
        return self.npgettext(None, text, plural, num, **values)

    def npgettext(
        self, context: object, text: object, plural: object, num: object, /, **values: object
    ) -> object:
        count = as_decimal(num, "a plural") or Decimal(0)
        within = None if context is None else str(context)
        return self._translated(within, text, plural or "", count, {"num": num, **values})

    def _translated(
        self,
        context: str | None,
        text: object,
        plural: object,
        count: Decimal,
        values: Mapping[str, object],
    ) -> object:
        if text is None:
            return ""
        message = Message(str(text), context, None if plural is None else str(plural))
        source = text if abs(count) == 1 else plural
        translation = self._translations.of(message, count)
        if not isinstance(source, Quoted):
            return as_characters(translation) if translation else source
        sources = message.text, message.plural or ""
        parts: list[object] = []
        for piece in pieces(translation or str(source), sources, self._dialect.markup):
            if piece.kind == "value":
                # A message with no plural takes the singular of an entry that has one.
                parts.append(piece.value_in({"num": 1, **values} if translation else values))
            else:
                parts.append(Authored(piece.text) if piece.kind == "markup" else piece.text)
        return self._dialect.join(parts)

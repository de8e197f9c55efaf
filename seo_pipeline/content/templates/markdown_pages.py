"""Templates that write Markdown, in which what an expression prints is never read as Markdown.

Each sign that it prints is swapped for a private-use character, and back once the HTML is made.
"""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from jinja2 import Environment
from markupsafe import Markup, escape

from seo_pipeline.config.locales import Locale
from seo_pipeline.content.locales.message_text import TAG
from seo_pipeline.content.templates import sandbox
from seo_pipeline.content.templates.limits import meter
from seo_pipeline.content.templates.markdown import authored_html
from seo_pipeline.content.templates.translating import HTML, Authored, Dialect

_PRIVATE = 0xF0000
# Others are left, or a URL's host would not be one: they mean something only where a line starts.
_SIGNS = r"[\\`*_\[\]()|~!\n]|\A[-+=# \t]|\.(?<=[0-9]\.)(?!\S)"
_IN_TEXT = re.compile(rf"""{_SIGNS}|[&<>"']""")
_IN_HTML = re.compile(rf"(<[^<>]*>)|{_SIGNS}")
_SWAPPED = re.compile("[\U000f0000-\U000f007f]|%F3%B0%8[01]%[89AB][0-9A-F]")
_LONE_TAG = re.compile(
    r"(?P<raw>\{%[-+]?\s*raw\b(?s:.*?)endraw)"
    r"|^[ \t]*(?P<tag>\{%[-+]?\s*(?:(?:end)?(?:for|if|set|with)|elif|else)\b(?:(?!%\}).)*?)"
    r"(?P<end>[-+]?%\})[ \t]*\r?\n",
    re.MULTILINE,
)
# A link's target is one piece with its bracket, so that a translation cannot change it.
_MARKUP = re.compile(
    rf"{TAG.pattern}|\]\((?:%\(\w+\)|[^()\n])*\)|!?\[|\*+|_+|`+|~~|\||\\[^%]|\n"
    r"|(?m:^) *(?:#+|[-+>]|[0-9]+\.) "
)


class _Message(str):
    """A message with its author's Markdown, all else in which is protected already."""


def is_markdown(template: str) -> bool:
    return template.lower().endswith((".md", ".markdown"))


def environment(files: Mapping[str, str], locale: Locale) -> Environment:
    tight = {name: _tightened(text) for name, text in files.items() if is_markdown(name)}
    dialect = Dialect(_MARKUP, _as_message)
    jinja = sandbox.environment({**files, **tight}, html=True, locale=locale, dialect=dialect)
    vars(jinja)["escaped"] = _protected
    return jinja


def html_of(markdown: str) -> str:
    return _SWAPPED.sub(lambda sign: _restored(unquote(sign[0])), authored_html(markdown))


def _tightened(template: str) -> str:
    """Let a tag on a line of its own leave no empty line, which would end a table or a list.

    Its line break moves into it, so errors keep their line numbers.
    """
    return _LONE_TAG.sub(lambda found: found["raw"] or f"{found['tag']}\n{found['end']}", template)


def _as_message(parts: list[object]) -> str:
    if not any(isinstance(part, Authored | _Message) for part in parts):
        return HTML.join(parts)
    written = ""
    for part in parts:
        if isinstance(part, Authored):
            written += str(part)
        elif type(part) is str and part.startswith(" ") and written[-1:] not in ("", "\n"):
            written += f" {_protected(part[1:])}"  # emphasis may end only before a real space
        else:
            written += str(_protected(part))
    return _Message(written)


def _protected(value: object) -> str:
    if isinstance(value, _Message):
        return value
    if isinstance(value, str):
        meter.spend(len(value) // 4)
    if isinstance(value, Markup):
        return _IN_HTML.sub(lambda found: found[1] or _swapped(found[0]), value)
    return _IN_TEXT.sub(lambda found: _swapped(found[0]), str(value))


def _swapped(sign: str) -> str:
    return chr(_PRIVATE + ord(sign))


def _restored(private: str) -> str:
    return escape(chr(ord(private) - _PRIVATE))

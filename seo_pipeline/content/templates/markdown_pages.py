"""Templates that write Markdown, in which what an expression prints is never read as Markdown.

Each sign that it prints is swapped for a private-use character, and back once the HTML is made.
"""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from jinja2 import Environment
from markupsafe import Markup, escape

from seo_pipeline.config.locales import Locale
from seo_pipeline.content.templates import sandbox
from seo_pipeline.content.templates.markdown import authored_html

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


def is_markdown(template: str) -> bool:
    return template.lower().endswith((".md", ".markdown"))


def environment(files: Mapping[str, str], locale: Locale) -> Environment:
    tight = {name: _tightened(text) for name, text in files.items() if is_markdown(name)}
    jinja = sandbox.environment({**files, **tight}, html=True, locale=locale)
    vars(jinja)["escaped"] = _protected
    return jinja


def html_of(markdown: str) -> str:
    return _SWAPPED.sub(lambda sign: _restored(unquote(sign[0])), authored_html(markdown))


def _tightened(template: str) -> str:
    """Let a tag on a line of its own leave no empty line, which would end a table or a list.

    Its line break moves into it, so errors keep their line numbers.
    """
    return _LONE_TAG.sub(lambda found: found["raw"] or f"{found['tag']}\n{found['end']}", template)


def _protected(value: object) -> str:
    if isinstance(value, Markup):
        return _IN_HTML.sub(lambda found: found[1] or _swapped(found[0]), value)
    return _IN_TEXT.sub(lambda found: _swapped(found[0]), str(value))


def _swapped(sign: str) -> str:
    return chr(_PRIVATE + ord(sign))


def _restored(private: str) -> str:
    return escape(chr(ord(private) - _PRIVATE))

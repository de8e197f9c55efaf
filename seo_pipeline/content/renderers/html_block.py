"""Spells HTML so that Markdown reads it as one raw block, and Hugo finds no shortcode in it.

A browser reads the result as it would the original, less its comments.
"""

import re

from seo_pipeline.content.links import TAG_ATTRIBUTES

_TOKEN = re.compile(
    rf"""(?P<comment><!--.*?-->)
    |(?P<opening><(?P<raw>script|style)(?=[\s>]){TAG_ATTRIBUTES}>)(?P<code>.*?)(?=</(?P=raw)|\Z)
    |(?P<tag></?[a-z]{TAG_ATTRIBUTES}>)
    |[^<]+|<""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_VALUE = re.compile(r"""=\s*(?:"[^"]*"|'[^']*'|[^\s>]*)""")
# Hugo also takes this word for the place of a shortcode.
_PLACEHOLDER = r"H(?=AHAHUGO)"
_SIGNS_IN_A_VALUE = re.compile(rf"[{{}}\n]|{_PLACEHOLDER}")
# A blank line would end the block. The rest is for parsers that read Markdown inside HTML.
_SIGNS_IN_TEXT = re.compile(rf"[{{}}*_`~\[\]\\]|\n(?![ \t]*(?:[^\W\d_]|\Z))|{_PLACEHOLDER}")
_SIGNS_IN_CODE = re.compile(rf"(?<=\{{)\{{(?=[<%_])|{_PLACEHOLDER}")
_BLANK_LINES = re.compile(r"\n\s*\n")
_LINE_ENDS = re.compile(r"\r\n?")


def html_block(html: str) -> str:
    block = _TOKEN.sub(_respell, _LINE_ENDS.sub("\n", html))
    # The blank lines that are left are in code, between attributes, or where a comment was.
    return _BLANK_LINES.sub("\n", f'<div class="seo-pipeline">\n{block}\n</div>')


def _respell(token: re.Match[str]) -> str:
    if token["comment"]:
        return ""
    if token["tag"]:
        return _tag(token[0])
    if token["raw"]:  # entities mean nothing here, but each language has escapes for its strings
        escape = "\\u{:04x}" if token["raw"].lower() == "script" else "\\{:06x}"
        code = _SIGNS_IN_CODE.sub(lambda sign: escape.format(ord(sign[0])), token["code"])
        # Nor may its last braces join the `<` of the closing tag.
        return _tag(token["opening"]) + code + " " * code.endswith("{")
    return _SIGNS_IN_TEXT.sub(_entity, token[0])


def _tag(tag: str) -> str:
    if not _SIGNS_IN_A_VALUE.search(tag):
        return tag
    return _VALUE.sub(lambda value: _SIGNS_IN_A_VALUE.sub(_entity_in_value, value[0]), tag)


def _entity_in_value(sign: re.Match[str]) -> str:
    is_before_value = sign[0] == "\n" and not sign.string[1 : sign.start()].strip()
    return " " if is_before_value else _entity(sign)


def _entity(sign: re.Match[str]) -> str:
    return f"&#{ord(sign[0])};"

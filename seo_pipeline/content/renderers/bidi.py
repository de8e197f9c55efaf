"""Keeps the punctuation of left-to-right text at its own end on a right-to-left page.

CSS can go only by a paragraph's first letter, which would turn round an Arabic sentence that
starts with a Latin name.
"""

import re
from html import unescape
from unicodedata import bidirectional

from seo_pipeline.content.links import TAG_ATTRIBUTES

_INLINE = "a|abbr|b|br|cite|code|em|i|img|mark|q|s|small|span|strong|sub|sup|time|u"
_INLINE_TAG = re.compile(rf"(?i:</?(?:{_INLINE})(?=[\s/>]){TAG_ATTRIBUTES}>)")
_BLOCK = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style|textarea)\b.*?(?:</(?P=raw)|\Z)"
    rf"|(?P<start><(?P<name>p|h[1-6]|li|t[dh]|d[dt]|(?:fig)?caption|blockquote|summary)(?=[\s>])"
    rf"{TAG_ATTRIBUTES}>)(?P<inner>(?>(?:[^<]++|{_INLINE_TAG.pattern})*))(?=</(?P=name)\s*>)"
    rf"|<[a-z]{TAG_ATTRIBUTES}>",
    re.IGNORECASE | re.DOTALL,
)
_OWN_DIRECTION = re.compile(r"\sdir\s*=", re.IGNORECASE)


def with_left_to_right_isolated(body: str) -> str:
    """Put `<bdi>` in each block that has only such letters, and a sign or digit at an end."""
    return _BLOCK.sub(_isolated, body)


def _isolated(block: re.Match[str]) -> str:
    if not block["inner"] or _OWN_DIRECTION.search(block[0]):
        return block[0]
    text = unescape(_INLINE_TAG.sub("", block["inner"])).strip()
    kinds = set(map(bidirectional, set(text)))
    if "L" not in kinds or kinds & {"R", "AL"} or (text[0] + text[-1]).isalpha():
        return block[0]
    return f"{block['start']}<bdi>{block['inner']}</bdi>"

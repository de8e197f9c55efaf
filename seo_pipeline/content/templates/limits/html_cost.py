"""What parsing a cell's HTML will cost, since the parser cannot be stopped halfway.

At each tag it searches those that are open, and in each block it opens those such as `<b>` again.
"""

import re
from collections import Counter, defaultdict

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)[^<>]*+")
_HIDES_TAGS = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(script|style|textarea|title|xmp|iframe|noembed|noframes|noscript)\b.*?(?=</\1|\Z)"
    r"""|<[a-z!?/](?>(?:=\s*+(?:"[^"]*+"|'[^']*+')|[^>])*)""",
    re.DOTALL | re.IGNORECASE,
)
_CLOSES_ITSELF = re.compile("br|col|hr|img|input|link|meta|option|p|td|th|tr|wbr")
_OPENED_AGAIN = re.compile("a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u")
_LIST_OF = {"li": "ul", "dd": "dl", "dt": "dl"}
_MOST_ALIKE = 3
"""HTML opens no more than so many identical tags again."""
_LONG_TAG = 256


def parsing_steps(html: str) -> int:
    unclosed: dict[str, list[tuple[str, int]]] = defaultdict(list)
    alike = Counter[str]()
    burden = steps = 0
    in_list = None
    for tag in _TAG.finditer(_HIDES_TAGS.sub(_without_end_tags, html)):
        text, name = tag[0], tag[2].lower()
        if tag[1]:
            if unclosed[name]:
                kind, weight = unclosed[name].pop()
                alike[kind] -= 1
                burden -= weight
        elif name in _LIST_OF:  # an item closes only one of its own kind
            burden += in_list != _LIST_OF[name]
            in_list = _LIST_OF[name]
        elif not _CLOSES_ITSELF.fullmatch(name):
            alike[kind := name if name == "a" else text] += 1  # a link closes the one before
            is_reopened = alike[kind] <= _MOST_ALIKE and bool(_OPENED_AGAIN.fullmatch(name))
            # Which of the links is opened again is not known, so a long one always counts.
            is_reopened = is_reopened or (name == "a" and len(text) > _LONG_TAG)
            weight = len(text) + 50 if is_reopened else 1
            unclosed[name].append((kind, weight))
            burden += weight
        steps += burden
        if len(text) > _LONG_TAG:  # each attribute is compared with those before it
            steps += len(text.split()) ** 2 // 4
    return steps // 20


def _without_end_tags(found: re.Match[str]) -> str:
    """One in a comment, a script or an attribute closes nothing."""
    return "<" + found[0][1:].replace("</", "")

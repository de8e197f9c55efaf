"""Refuses HTML in which so much is left open that each later scan of it would take hours.

The checks and the rewriting of links search the rest of a page for the end of each opening.
"""

import re
from collections import Counter

from seo_pipeline.content.templates.limits.meter import OverLimit

MAX_LEFT_OPEN = 100
_ALWAYS_QUICK = 20_000
_SIGNS = re.compile(
    rf"<(?:(?P<run>(?:[^<>]*+<){{{MAX_LEFT_OPEN}}})|(?P<comment>!--)"
    r"|(?P<end>/?)(?P<name>(?i:script|style|template|textarea|code|pre))\b)"
)


def check_closed(html: str) -> None:
    if len(html) < _ALWAYS_QUICK:
        return
    left_open: Counter[str] = Counter()
    last_comment_end = html.rfind("-->")
    for sign in _SIGNS.finditer(html):
        if sign["run"]:
            left_open["<"] += MAX_LEFT_OPEN + 1
        elif sign["comment"]:
            left_open["<!--"] += sign.end() > last_comment_end
        else:
            tag = f"<{sign['name'].lower()}>"
            left_open[tag] = 0 if sign["end"] else left_open[tag] + 1
    for opening, count in left_open.items():
        if count > MAX_LEFT_OPEN:
            cause = f"the page is over the limit of {MAX_LEFT_OPEN} `{opening}` that nothing closes"
            raise OverLimit(f"{cause}; print a cell's HTML with `sanitize`, not `safe`")

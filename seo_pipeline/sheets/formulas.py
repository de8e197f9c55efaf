"""The one formula that is looked into, since its saved result lacks its address."""

import re

_TEXT = r'\s*"((?:[^"]|"")*)"\s*'
_HYPERLINK = re.compile(
    rf"(?:\w+:)?=?\s*HYPERLINK\({_TEXT}(?:(\))|[,;]{_TEXT}\)|[,;].*)", re.I | re.S
)


def hyperlink(formula: str) -> tuple[str, str | None] | None:
    """The address that a formula spells out, and its text if that is spelled out too."""
    if not (match := _HYPERLINK.fullmatch(formula.strip())):
        return None
    text = match[1] if match[2] else match[3]
    return match[1].replace('""', '"'), text and text.replace('""', '"')

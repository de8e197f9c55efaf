"""Keeps a URL that would run a script out of links. Escaping does nothing against those."""

import re
from html import unescape

# Browsers skip tabs and line breaks anywhere in a URL, and control characters before it.
_SCHEMES = "|".join(r"[\t\n\r]*".join(name) for name in ("javascript:", "vbscript:", "data:"))
_SCRIPT_URL = re.compile(rf"[\x00-\x20]*(?:{_SCHEMES})", re.IGNORECASE)
# An `&` early in a value may be an entity that hides a scheme.
_SUSPECT = re.compile(rf"""=[\x00-\x20"']*+(?:{_SCHEMES}|[a-z\t\n\r]*+&)""", re.IGNORECASE)
_TAG = re.compile(r"""<[a-zA-Z](?>(?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*)>""")
_ATTRIBUTE = re.compile(r"""\s*+([^\s"'<>/=]++)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_RASTER_PREFIX = re.compile(r"data:image/(?:png|jpeg|gif|webp|avif);base64,")
_URL_ATTRIBUTES = frozenset(
    {"href", "xlink:href", "src", "srcset", "action", "formaction", "data", "poster", "cite"}
)


def is_script_url(url: str) -> bool:
    return _SCRIPT_URL.match(url) is not None


def without_script_urls(html: str, authored: str = "") -> str:
    """`html` less each attribute that holds a script URL, unless `authored` spells it out.

    `authored` is what the site's owner wrote, such as the text of the templates.
    """
    if not _SUSPECT.search(html):
        return html

    def kept(attribute: re.Match[str]) -> str:
        written = attribute[2] or attribute[3] or attribute[4] or ""
        url = unescape(written)
        if attribute[1].lower() not in _URL_ATTRIBUTES or not is_script_url(url):
            return attribute[0]
        raster = _RASTER_PREFIX.match(url)
        is_authored = written in authored or url in authored or (raster and raster[0] in authored)
        return attribute[0] if is_authored else ""

    return _TAG.sub(lambda tag: _ATTRIBUTE.sub(kept, tag[0]), html)

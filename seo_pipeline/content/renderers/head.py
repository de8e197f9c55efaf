"""The parts of a page's head that are worked out: its JSON-LD, icons and robots tag."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import orjson
from markupsafe import Markup

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content, Link

_ICONS = {
    "favicon.ico": "icon",
    "favicon.png": "icon",
    "favicon.svg": "icon",
    "apple-touch-icon.png": "apple-touch-icon",
}
_NOINDEX = '<meta name="robots" content="noindex">'
# A feed's link may say its language too.
_HREFLANG = re.compile(r"<link(?![^<>]*\stype\s*=\W*application/)\s[^<>]*hreflang", re.I)
# The charset stays first, since browsers look for it only in a page's first kilobyte.
_OPENING = re.compile(
    r"(?:\s|<!--.*?-->|<(?:!doctype|html|head)(?:\s[^>]*)?>|<meta\s[^>]*charset[^>]*>)*",
    re.I | re.S,
)


def with_noindex(html: str) -> str:
    """A site's own layout may not print `noindex`, and a staging site must say it regardless."""
    return html if _NOINDEX in html else _in_head(html, _NOINDEX)


def with_hreflang(html: str, tags: str) -> str:
    """A site's own layout may be older than its locales, and print no such tags."""
    return html if tags in html or _HREFLANG.search(html) else _in_head(html, tags)


def _in_head(html: str, tags: str) -> str:
    opening = _OPENING.match(html)
    assert opening
    at = opening.end()
    return f"{html[:at]}{tags}\n{html[at:]}"


def icons(static: Collection[str]) -> list[tuple[str, str]]:
    """Return the `rel` and the path of each static file that has an icon's usual name."""
    return [(rel, f"/{name}") for name, rel in _ICONS.items() if name in static]


def json_ld(address: Address, path: str, content: Content, trail: Sequence[Link]) -> Markup:
    things = [content.structured_data] if content.structured_data else []
    if trail:
        absolute = address.absolute
        steps = [
            {"@type": "ListItem", "position": place, "name": step.text, "item": absolute(step.path)}
            for place, step in enumerate([*trail, Link(path, content.title, content.label)], 1)
        ]
        things.append({"@type": "BreadcrumbList", "itemListElement": steps})
    return Markup("\n".join(map(json_ld_script, things)))


def json_ld_script(thing: dict[str, Any]) -> str:
    data = orjson.dumps({"@context": "https://schema.org", **thing}, option=orjson.OPT_SORT_KEYS)
    # Entities mean nothing in a script; only a JSON escape keeps `</script>` from ending it.
    text = data.decode().replace("<", "\\u003c")
    return f'<script type="application/ld+json">{text}</script>'

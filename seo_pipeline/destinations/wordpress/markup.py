"""HTML that WordPress shows as it was written."""

import re
from collections.abc import Mapping
from html import escape

from seo_pipeline.content.links import TAG_ATTRIBUTES, content_links, rewrite_links
from seo_pipeline.content.urls import Address

_MARKUP = re.compile(
    rf"""(?P<raw><!--.*?-->|<(script|style)\b.*?</\2\s*>)
    |(?P<tag></?[a-z]{TAG_ATTRIBUTES}>)
    |[^<]+""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_RESTYLED = re.compile(
    r"""&\#(?P<number>\d{1,7});|&\#x(?P<hex>[0-9a-fA-F]{1,6});|(?P<named>&\w+;)
    |[\[\]\\]                                       # shortcodes, and slashes that get stripped
    |["'`] |(?<=-)- |(?<!\S)-(?!\S) |(?<=\.)\.      # curled quotes, dashes and ellipses
    |(?<=\d)x(?=\d) |\((?=tm\))                     # the signs for times and trade mark
    |(?<!\S)(?:[:;]|8(?=-?[)O]))                    # smilies
    |:(?=//)                                        # a URL alone becomes an embed
    |(?<=Word)p(?=ress)                             # WordPress corrects its own name
    """,
    re.VERBOSE,
)
_RESTYLED_IN_TAGS = re.compile(r"[\[\]]|(?<=Word)p(?=ress)")
_NEEDS_TRUST = re.compile(r"<(script|style|iframe|form|input|select|svg|embed)\b", re.IGNORECASE)


def as_typed(html: str) -> str:
    """Write as entities whatever WordPress would restyle or run."""

    def protect(piece: re.Match[str]) -> str:
        if piece["tag"]:
            return _RESTYLED_IN_TAGS.sub(lambda sign: f"&#{ord(sign[0]):03};", piece[0])
        return piece["raw"] or _RESTYLED.sub(_entity, piece[0])

    return _MARKUP.sub(protect, html)


def text_as_typed(text: str) -> str:
    return as_typed(escape(text, quote=False))


def _entity(found: re.Match[str]) -> str:
    if found["named"]:
        return found[0]
    number = found["number"] or (int(found["hex"], 16) if found["hex"] else ord(found[0]))
    return f"&#{int(number):03};"  # WordPress pads to three digits when it filters


def tag_needing_trust(html: str) -> str | None:
    """Return a tag that WordPress strips unless the user has `unfiltered_html`."""
    found = _NEEDS_TRUST.search(html)
    return found[1] if found else None


class _Relocated(Address):
    def __init__(self, root: str, hrefs: Mapping[str, str]) -> None:
        super().__init__(root)
        self._hrefs = hrefs

    def href(self, path: str) -> str:
        return self._hrefs.get(path) or super().href(path)

    def path_of(self, url_or_href: str) -> None:
        """Whole URLs stay as they were written."""


_NOWHERE = _Relocated("", {})


def linked_paths(html: str) -> set[str]:
    return content_links(html, _NOWHERE)


def relocated(html: str, root: str, hrefs: Mapping[str, str]) -> str:
    """Point paths within the site at their `hrefs`, or else below the URL `root`."""
    return rewrite_links(html, _Relocated(root, hrefs), {})

"""Finding and rewriting the links in HTML that lead within the site.

The HTML is scanned, not parsed and written out again, so all but the links stays as its author
wrote it.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote

from seo_pipeline.content.urls import Address

TAG_ATTRIBUTES = r"""(?>(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))*)"""
# Most tags, such as `<td class="x">`, can neither be a link nor hide one; they are skipped.
_PLAIN = r"""(?>(?:[^<>/"']++|"[^"</]*+")*)>"""
# Comments, raw text and the other tags are taken whole, so that what looks like a link inside one
# of them is passed over. So is the commonest link, of which a page with lists has dozens.
_TOKEN = re.compile(
    rf"""<(?:
        (?-i:a[ ]href="(?P<path>/(?!/)[A-Za-z0-9/_.~-]*+)">(?P<text>[^<]*+)</a>)
        |(?P<tag>
            (?:(?P<raw>script|style|textarea|title)(?=[\s>])|[a-z][^\s>]*+\s(?!{_PLAIN}))
            {TAG_ATTRIBUTES}>
        )
        (?(raw).*?(?=</(?P=raw)|\Z))
        |(?P<close>/a\s*>)
        |!--.*?-->
    )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
ATTRIBUTE = re.compile(r"""([^\s=/>]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))""")
_ENTITY = re.compile(r"&#?\w+;")
# The `#` of `&#39;` starts no fragment.
_BEFORE_QUERY = re.compile(r"(?:[^?#&]+|&#?\w+;|&)*")
_SRCSET_URL = re.compile(r"(^\s*|,\s+|(?<=\d[wx]),)(/\S*[^\s,])")
_URL_ATTRIBUTES = frozenset({"href", "src", "poster", "action", "formaction"})


class _Target(NamedTuple):
    path: str
    suffix: str
    """The query and fragment, as written."""
    absolute: bool


class _Tag(NamedTuple):
    text: str
    leads_to: str | None
    """For an anchor within the site, the path that its author wrote."""


def content_links(body: str, address: Address) -> set[str]:
    """The paths within the site that the anchors of `body` lead to."""
    if "=" not in body:  # no attribute, and so no link
        return set()
    tokens = _TOKEN.findall(body)
    anchors = [tag for _, _, tag, _, _ in tokens if tag and _is_anchor(tag)]
    paths = {token[0] for token in tokens} | {_rewrite_tag(a, address).leads_to for a in anchors}
    return set(filter(None, paths))


def rewrite_links(html: str, address: Address, moved: Mapping[str, str | None]) -> str:
    """Write each link as its page's canonical URL is written, and follow `moved`.

    A root-relative link is always a path within the site, so rewrite any HTML only once. An anchor
    whose path is moved to None is dropped and its text kept.
    """
    if "=" not in html:
        return html
    pieces = []
    copied = 0
    in_dropped_anchor = False
    for token in _TOKEN.finditer(html):
        if path := token["path"]:
            in_dropped_anchor = False
            new_path = moved.get(path, path)
            if (href := new_path and address.href(new_path)) != path:
                link = f'<a href="{href}">{token["text"]}</a>' if href else token["text"]
                pieces += [html[copied : token.start()], link]
                copied = token.end()
        elif tag := token["tag"]:
            rewritten, leads_to = _rewrite_tag(tag, address)
            if leads_to and leads_to in moved:
                new_path = moved[leads_to]
                rewritten = _rewrite_tag(tag, address, new_path).text if new_path else ""
            if _is_anchor(tag):
                in_dropped_anchor = not rewritten
            if rewritten != tag:
                pieces += [html[copied : token.start()], f"<{rewritten}" if rewritten else ""]
                copied = token.end("tag")
        elif in_dropped_anchor and token["close"]:
            pieces.append(html[copied : token.start()])
            copied = token.end()
            in_dropped_anchor = False
    pieces.append(html[copied:])
    return "".join(pieces)


# The pages of a site share most of their links.
@lru_cache(maxsize=4096)
def _rewrite_tag(tag: str, address: Address, new_path: str | None = None) -> _Tag:
    """`tag` is without its `<`. An anchor is pointed at `new_path`, if there is one."""
    leads_to = None
    pieces = []
    copied = 0
    for attribute in ATTRIBUTE.finditer(tag):
        name = attribute[1].lower()
        if name == "srcset":
            value = _rewrite_srcset(_value(attribute), address)
        elif name in _URL_ATTRIBUTES and (target := _target(_value(attribute), address)):
            path = target.path
            if name == "href" and _is_anchor(tag):
                leads_to, path = path, new_path or path
            value = _url_of(path, target, address)
        else:
            continue
        quoted = value.replace('"', "&#34;")
        pieces += [tag[copied : attribute.end(1)], f'="{quoted}"']
        copied = attribute.end()
    return _Tag("".join(pieces) + tag[copied:], leads_to)


def _rewrite_srcset(value: str, address: Address) -> str:
    def rewrite(candidate: re.Match[str]) -> str:
        target = _target(candidate[2], address)
        return candidate[1] + _url_of(target.path, target, address) if target else candidate[0]

    return _SRCSET_URL.sub(rewrite, value)


def _is_anchor(tag: str) -> bool:
    return tag[0] in "aA" and tag[1].isspace()


def _value(attribute: re.Match[str]) -> str:
    return (attribute[2] or attribute[3] or attribute[4] or "").strip()


def _target(value: str, address: Address) -> _Target | None:
    absolute = value[:4].lower() == "http"
    if not absolute and (value[:1] != "/" or value[:2] == "//"):
        return None
    before_query = _BEFORE_QUERY.match(value)
    assert before_query is not None
    url = before_query[0]
    if "&" in url:
        url = _ENTITY.sub(lambda entity: unescape(entity[0]), url)
    path = address.path_of(url) if absolute else decoded_path(url)
    return None if path is None else _Target(path, value[before_query.end() :], absolute)


def decoded_path(path: str) -> str:
    try:
        return unicodedata.normalize("NFC", unquote(path, errors="strict"))
    except UnicodeDecodeError:  # the `%be` of `/100%beef/` was never an escape
        return path


def _url_of(path: str, target: _Target, address: Address) -> str:
    return (address.absolute(path) if target.absolute else address.href(path)) + target.suffix

"""Documents to hand to a destination, and the answers to expect."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import orjson

from seo_pipeline.content.renderers.posts import Post
from seo_pipeline.content.stamp import MARKUP_STAMP
from seo_pipeline.destinations.protocol import Destination, Document, Held, Location
from seo_pipeline.domain.digests import digest


def document(path, text="text", stamped=True, **conditions):
    body = f"<p>{text}</p>\n{MARKUP_STAMP if stamped else ''}".encode()
    return Document(path, body, digest(body), **conditions)


def post_document(path, html="<p>Words</p>", fields=None, **conditions):
    body = orjson.dumps(Post("Title", "Description", html, fields=fields or {}, trail=[[path, ""]]))
    return Document(path, body, digest(body), identity=f"towns:page/{path}", **conditions)


def held(*documents):
    return [Held(each.digest) for each in documents]


def at(*paths):
    return [Location(path) for path in paths]


def bare(outcomes):
    """Less the receipts, which each destination spells in its own way."""
    return [replace(one, receipt=None) if isinstance(one, Held) else one for one in outcomes]


@dataclass
class Harness:
    """What the conformance suite needs of one kind of destination, whose site starts empty."""

    open: Callable[[], Destination]
    plant: Callable[[str], None]
    """Put a page that is somebody else's at this path."""
    document: Callable[..., Document] = document
    """From (path, text, **conditions). For posts it gives a JSON body and an identity."""

"""Documents to hand to a destination, and the answers to expect."""

from seo_pipeline.content.stamp import MARKUP_STAMP
from seo_pipeline.destinations.protocol import Document, Held
from seo_pipeline.domain.hashing import digest


def document(path, text="text", stamped=True, **conditions):
    body = f"<p>{text}</p>\n{MARKUP_STAMP if stamped else ''}".encode()
    return Document(path, body, digest(body), **conditions)


def held(*documents):
    return [Held(each.digest) for each in documents]

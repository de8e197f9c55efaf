"""What differs between two revisions of a page, as a unified diff."""

import difflib

import orjson

from seo_pipeline.domain.content import Content


def diff_lines(old: Content, new: Content) -> list[str]:
    both = _lines(old), _lines(new)
    return list(difflib.unified_diff(*both, "published", "new", lineterm="", n=2))


def _lines(content: Content) -> list[str]:
    data = orjson.dumps(content.structured_data).decode()
    head = [f"title: {content.title}", f"description: {content.description}"]
    head += [f"fields: {orjson.dumps(content.fields).decode()}"] if content.fields else []
    head += [f"canonical: {content.canonical}"] if content.canonical else []
    body = [line.strip() for line in content.body.splitlines() if line.strip()]
    return [*head, f"structured data: {data}", f"noindex: {content.noindex}", *body]

"""Documents to hand to the WordPress destination, and ways to see what came of them."""

from dataclasses import replace
from pathlib import Path

import orjson
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.content.renderers.posts import Post, Redirect
from seo_pipeline.destinations.protocol import Document
from seo_pipeline.domain.digests import digest

PLUGINS = Path(__file__).parents[1] / "destinations/wordpress/plugins"
FIRST_PLUGIN = PLUGINS / "seo-pipeline-1.0.php"
"""This is the plugin as seo-pipeline 0.1.0 had it."""


def post(path, html="<p>Words</p>", description="Description", **more):
    body = Post("Title", description, html, trail=[[path, ""]], **more).to_json()
    return Document(path, body, digest(body), identity=f"towns:page/{path}")


def redirect(path, to, **conditions):
    body = orjson.dumps(Redirect(to))
    return Document(path, body, digest(body), **conditions)


def following(first, held, new):
    return replace(new, identity=first.identity, expected=held.digest, receipt=held.receipt)


def adopting(found, document):
    return replace(document, adopts=True, expected=found.digest, receipt=found.location.receipt)


def seen(wordpress, path):
    response = wordpress.visit(path)
    assert response.status_code == 200, path
    return LexborHTMLParser(response.text)

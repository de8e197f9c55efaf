"""What WordPress serves within the site's place, whoever wrote it.

An adopted post keeps its id, author, date and comments. A type with no hierarchy needs a `url` of
one part for its posts to be matched. Redirects that version 1.0 of the plugin stored keep working,
but cannot be listed.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from html import unescape
from typing import Any
from urllib.parse import unquote

import orjson

from seo_pipeline.content.renderers.posts import Shown
from seo_pipeline.destinations.protocol import Found, Location
from seo_pipeline.destinations.wordpress.fields import set_at, value_at
from seo_pipeline.destinations.wordpress.lookup import Finder
from seo_pipeline.destinations.wordpress.preflight import Profile
from seo_pipeline.destinations.wordpress.stored import Stored, without_wrapping


def published(finder: Finder, also: Sequence[str] = ()) -> Iterator[tuple[Location, Stored]]:
    tree, under = finder.tree(), finder.under
    for post in finder.every("publish", also):
        parent, slug = post.place
        slugs: tuple[str, ...] = (slug,)
        while parent in tree and len(slugs) <= len(tree):
            parent, slug = tree[parent]
            slugs = (slug, *slugs)
        if slugs[: len(under)] == under and slugs != under:
            path = f"/{unquote('/'.join(slugs[len(under) :]))}/"
            if post.marker and finder.slugs(post.marker.path) == slugs:
                path = post.marker.path  # which may have more parts, for a type with no parents
            yield Location(path, post.receipt, post.identity or None), post


def surveyed(finder: Finder, profile: Profile) -> Iterator[Found]:
    """Each `body` can be posted to WordPress as it is, to have the post back."""
    writable = {name: spec for name, spec in profile.schema.items() if not spec.get("readonly")}
    # Asking for all of a field that has a raw form would render it, and run its shortcodes.
    asked = [
        f"{name}.raw" if "raw" in (spec.get("properties") or ()) else name
        for name, spec in writable.items()
    ]
    for location, post in published(finder, [*asked, "modified_gmt"]):
        body = {name: value_at(post.data, (name,)) for name in writable if name in post.data}
        modified = _seconds(post.data.get("modified_gmt"))
        yield Found(location, post.digest, orjson.dumps(body), modified)


def shown(post: Stored) -> bytes:
    fields: dict[str, Any] = {}
    for name in post.names:
        set_at(fields, name, value_at(post.data, name))
    head = None
    if given := post.head:
        # The breadcrumbs, which are navigation, come last.
        things = list(given.get("json_ld") or ())
        if things and things[-1].get("@type") == "BreadcrumbList":
            things.pop()
        head = {
            "description": given.get("description"),
            "noindex": given.get("noindex"),
            "structured_data": things,
            "canonical": given.get("canonical", ""),
            "image": {key: post.image.get(key) for key in ("url", "alt")} if post.image else None,
        }
    title = unescape(value_at(post.data, ("title",)) or "")
    return orjson.dumps(Shown(title, without_wrapping(post.data), fields, head))


def _seconds(stamp: str | None) -> float | None:
    try:
        return datetime.fromisoformat(stamp or "").replace(tzinfo=UTC).timestamp()
    except ValueError:  # imported posts can have the date 0000-00-00
        return None

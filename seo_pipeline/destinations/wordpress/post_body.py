"""A rendered post as the REST API takes it: with WordPress's own links, and the plugin's head."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import orjson

from seo_pipeline.content.renderers.posts import Post
from seo_pipeline.content.urls import Address
from seo_pipeline.destinations.wordpress import markup
from seo_pipeline.destinations.wordpress.lookup import Finder, Place
from seo_pipeline.destinations.wordpress.preflight import Profile
from seo_pipeline.destinations.wordpress.stored import HEAD_FIELD, in_block


class PostBodies:
    def __init__(self, profile: Profile, finder: Finder) -> None:
        self._profile, self._finder = profile, finder

    def permalinks(self, posts: Sequence[Post]) -> dict[str, str]:
        """Only WordPress knows a post's URL, which depends on its type and the site's settings."""
        paths = {path for post in posts for path in markup.linked_paths(post.html)}
        paths.update(post.canonical for post in posts if post.canonical.startswith("/"))
        slugs = {path: self._finder.slugs(path) for path in paths if path.endswith("/")}
        nodes = self._finder.nodes(set(slugs.values()))
        public = {at: node.link for at, node in nodes.items() if node.status == "publish"}
        return {path: public[at] for path, at in slugs.items() if at in public}

    def of(
        self, post: Post, place: Place, links: Mapping[str, str], image: Mapping[str, Any]
    ) -> dict[str, Any]:
        hrefs = {path: _href(links[path]) for path in markup.linked_paths(post.html) & links.keys()}
        html = markup.relocated(post.html, self._finder.root, hrefs)
        body: dict[str, Any] = {
            **post.fields,
            "title": markup.text_as_typed(post.title),
            "content": in_block(markup.as_typed(html)),
            "slug": place[1],
            "status": "publish",
        }
        if "excerpt" in body:
            body["excerpt"] = markup.text_as_typed(str(body["excerpt"]))
        if self._profile.hierarchical:
            body["parent"] = place[0]
        if self._profile.plugin:
            body[HEAD_FIELD] = self._head(post, links, image)
        if image:
            body["featured_media"] = image["id"]
        return body

    def _head(self, post: Post, links: Mapping[str, str], image: Mapping[str, Any]) -> str:
        address = Address(self._finder.root)
        things = list(post.structured_data)
        if len(post.trail) > 1:
            steps: list[dict[str, object]] = [
                {"@type": "ListItem", "position": position, "name": title}
                for position, (_, title) in enumerate(post.trail, 1)
            ]
            for step, (path, _) in zip(steps, post.trail[:-1], strict=False):
                step["item"] = links.get(path) or address.absolute(path)
            crumbs = {"@type": "BreadcrumbList", "itemListElement": steps}
            things.append({"@context": "https://schema.org", **crumbs})
        head = {"description": post.description, "noindex": post.noindex, "json_ld": things}
        if post.canonical and self._profile.has_current_plugin:
            head["canonical"] = links.get(post.canonical) or address.url_of(post.canonical)
        if image:
            head["image"] = image
        return orjson.dumps(head).decode()


def _href(link: str) -> str:
    parts = urlsplit(link)
    return parts._replace(scheme="", netloc="").geturl().replace("&", "&amp;")

"""Featured images. The plugin fetches them, so a cell cannot make this machine read anything.

A picture's host must be public or WordPress's own. The file must be a JPEG, PNG, GIF, WebP or AVIF
within the plugin's limits on bytes, pixels and time. The post type must support `thumbnail`, and
the account needs `upload_files`. The same bytes are stored once, and nothing is deleted from the
media library.
"""

from typing import Any
from urllib.parse import urlsplit

from seo_pipeline.content.renderers.posts import Post
from seo_pipeline.destinations.protocol import Refused
from seo_pipeline.destinations.wordpress.client import Client, Failed
from seo_pipeline.destinations.wordpress.preflight import PLUGIN_VERSION, Profile
from seo_pipeline.destinations.wordpress.stored import Stored

_ROUTE = f"/seo-pipeline/v{PLUGIN_VERSION}/images"


class FeaturedImages:
    def __init__(self, client: Client, profile: Profile) -> None:
        self._client = client
        self._is_on = (  # `check` says if the plugin or the post type is why not
            profile.has_current_plugin
            and "featured_media" in profile.schema
            and "featured_media" not in client.settings.fields
        )
        self._uploaded: dict[str, int | Refused] = {}

    def would_replace_a_choice(self, post: Post, before: Stored) -> bool:
        """Say if a person chose a featured image while the page had none of its own."""
        return bool(self._is_on and post.image and before.featured and not before.image)

    def choose(self, post: Post, before: Stored | None) -> tuple[dict[str, Any], Refused | None]:
        """Return the image to set, if any. If the page's own fails, the last good one stays."""
        if not (self._is_on and post.image):
            return {}, None
        last = before.image if before and before.image.get("id") == before.featured else {}
        url = post.image["url"]
        if last.get("url") == url:
            return {"id": last["id"], **post.image}, None
        if url not in self._uploaded:
            self._uploaded[url] = self._upload(post.image)
        result = self._uploaded[url]
        return (
            (last, result) if isinstance(result, Refused) else ({"id": result, **post.image}, None)
        )

    def _upload(self, image: dict[str, str]) -> int | Refused:
        try:
            answer = self._client.post(
                _ROUTE, {"post_type": self._client.settings.post_type, **image}
            )
        except Failed as failure:
            if failure.status == 401 or failure.retry_after is not None:
                raise
            answer = {"error": str(failure), "transient": failure.transient}
        if "id" in answer:
            return int(answer["id"])
        parts = urlsplit(image["url"])  # a password or a query may be a secret
        named = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        cause = f"the page is live, but without its image {named}: {answer['error']}"
        return Refused(cause, answer["transient"], partial=True)

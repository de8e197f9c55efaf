"""Taking our posts down, so that the posts below them keep their URLs."""

from collections.abc import Sequence
from itertools import compress

from seo_pipeline.destinations.protocol import Location
from seo_pipeline.destinations.wordpress.client import Client, Failed, Write
from seo_pipeline.destinations.wordpress.lookup import Finder
from seo_pipeline.destinations.wordpress.preflight import Profile
from seo_pipeline.destinations.wordpress.stored import WITHDRAWN, Marker, Stored, sealed


class Remover:
    def __init__(self, client: Client, profile: Profile, finder: Finder) -> None:
        self._client, self._profile, self._finder = client, profile, finder

    def _own_and_up(self, locations: Sequence[Location]) -> dict[int, Stored]:
        self._finder.forget()
        found = self._finder.find(locations)
        own = (post for match in found for post in (*match.copies, match.post) if post)
        return {post.id: post for post in own if not post.is_down}

    def take_down(self, locations: Sequence[Location]) -> None:
        leaving = self._own_and_up(locations)
        if not leaving:
            return
        children = self._finder.children(leaving)

        def must_stay(post_id: int) -> bool:
            return any(
                child not in leaving or must_stay(child) for child in children.get(post_id, ())
            )

        # In the trash a parent's slug would change, and with it the URLs of the pages that stay.
        writes = [self._withdrawal(post) for post in leaving.values()]
        trashed = (post_id for post_id in leaving if not must_stay(post_id))
        writes += [self._profile.delete(post_id, for_good=False) for post_id in trashed]
        results = self._client.write(writes)
        codes = (result.code if isinstance(result, Failed) else None for result in results)
        no_trash = compress(writes, (code == "rest_trash_not_supported" for code in codes))
        results += self._client.write([write._replace(body={"force": True}) for write in no_trash])
        if left := self._own_and_up(locations):
            failures = [result for result in results if isinstance(result, Failed)]
            raise failures[-1] if failures else Failed(f"WordPress kept the post {min(left)}")

    def _withdrawal(self, post: Stored) -> Write:
        """Marked, so that it is not taken for one that a person unpublished or trashed."""
        marker = (post.marker or Marker("", "", "", ""))._replace(digest=WITHDRAWN)
        content = sealed({**post.data, "status": "draft"}, marker, self._finder.names)
        return self._profile.save(post.id, {"status": "draft", "content": content})

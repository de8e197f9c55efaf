"""The destination protocol, for WordPress."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from urllib.parse import unquote

from seo_pipeline.content.renderers import posts
from seo_pipeline.destinations.protocol import (
    Destination,
    DestinationError,
    Document,
    Held,
    Location,
    Outcome,
)
from seo_pipeline.destinations.wordpress.client import WRITES_PER_BATCH, Client, Failed, Write
from seo_pipeline.destinations.wordpress.fields import value_at
from seo_pipeline.destinations.wordpress.lookup import Finder
from seo_pipeline.destinations.wordpress.post_writer import Writer
from seo_pipeline.destinations.wordpress.preflight import Profile, profile_of
from seo_pipeline.destinations.wordpress.redirects import OldUrls
from seo_pipeline.destinations.wordpress.settings import WordPressSettings
from seo_pipeline.destinations.wordpress.stored import WITHDRAWN, Marker, Stored, sealed
from seo_pipeline.domain.clock import Clock

PLUGIN_FILE = Path(__file__).with_name("seo-pipeline.php")

_SECONDS_PER_PUT = 10
_LOOKUPS_PER_PUT = 4
_REMOVAL_TRIES = 4


class WordPressDestination(Destination):
    def __init__(self, settings: WordPressSettings, clock: Clock) -> None:
        self._settings = settings
        self._client = Client(settings, clock)
        self._fenced = False
        self._size_batches()

    def check(self) -> list[str]:
        under = self._finder.under
        if under:
            page = self._finder.nodes([under]).get(under)
            if page is None or page.status != "publish":
                raise DestinationError(
                    f"destination.under: WordPress has no published {self._settings.post_type} "
                    f"at /{unquote('/'.join(under))}/; create it first"
                )
        if self._profile.has_plugin:
            return []
        return [
            "Without its plugin, WordPress shows no meta description, noindex or JSON-LD, does not "
            "redirect a moved page, and may redirect a removed one to a similar slug. To change "
            f"that, install {PLUGIN_FILE} and then use `run --redo publish`"
        ]

    def fence(self, epoch: int, proceed: Callable[[], None] = lambda: None) -> None:
        self._client.proceed, self._fenced = proceed, True

    def put(self, documents: Sequence[Document]) -> list[Outcome]:
        self._require_fence()
        pages: dict[int, tuple[Document, posts.Post]] = {}
        redirects: dict[int, tuple[Document, posts.Redirect]] = {}
        for number, document in enumerate(documents):
            parsed = posts.parse(document.body)
            if isinstance(parsed, posts.Post):
                pages[number] = document, parsed
            else:
                redirects[number] = document, parsed
        writer = Writer(self._client, self._profile, self._finder)
        outcomes = dict(zip(pages, writer.put(list(pages.values())), strict=True))
        outcomes.update(zip(redirects, self._old_urls.put(list(redirects.values())), strict=True))
        self._size_batches()
        return [outcomes[number] for number in range(len(documents))]

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        pages = [location for location in locations if location.identity]
        others = [location for location in locations if not location.identity]
        stored = dict(zip(others, self._old_urls.inspect(others), strict=True))
        for location, post in zip(pages, self._posts(pages), strict=True):
            stored[location] = Held(post.digest, post.receipt) if post else None
        return [stored[location] for location in locations]

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        found = self._posts(locations)
        return [value_at(post.data, ("content",)).encode() if post else None for post in found]

    def remove(self, locations: Sequence[Location]) -> None:
        self._require_fence()
        for attempt in range(1, _REMOVAL_TRIES + 1):
            try:
                self._old_urls.end([location.path for location in locations])
                self._take_down([location for location in locations if location.identity])
            except Failed as failure:
                if not failure.transient or attempt == _REMOVAL_TRIES:
                    raise
                wait = min(failure.retry_after or 0.2 * attempt, _SECONDS_PER_PUT)
                self._client.clock.sleep(wait)
            else:
                return

    def listing(self) -> Iterator[Location]:
        tree, public = {}, []
        for post in self._finder.every():
            tree[post.id] = post.place
            if post.data["status"] == "publish":
                public.append((post.id, post.receipt, post.marker))
        under = self._finder.under
        for post_id, receipt, marker in public:
            slugs: tuple[str, ...] = ()
            while post_id in tree and len(slugs) <= len(tree):
                post_id, slug = tree[post_id]
                slugs = (slug, *slugs)
            if slugs[: len(under)] == under and slugs != under:
                path = f"/{unquote('/'.join(slugs[len(under) :]))}/"
                if marker and self._finder.slugs(marker.path) == slugs:
                    path = marker.path  # which may have more parts, for a type with no parents
                yield Location(path, receipt, marker.identity if marker else None)

    def close(self) -> None:
        self._fenced = False
        self._client.close()

    @cached_property
    def _profile(self) -> Profile:
        profile = profile_of(self._client)
        self._client.batches = profile.batches
        self._size_batches()
        return profile

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._client, self._profile)

    @cached_property
    def _old_urls(self) -> OldUrls:
        return OldUrls(self._client, self._profile, self._finder)

    def _size_batches(self) -> None:
        """A pause waits for a put, so keep one short."""
        per_request, requests = (WRITES_PER_BATCH, 4) if self._client.batches else (1, 20)
        if rate := self._settings.requests_per_minute:
            affordable = int(rate * _SECONDS_PER_PUT / 60) - _LOOKUPS_PER_PUT
            requests = max(1, min(requests, affordable))
        self.batch_size = per_request * requests

    def _require_fence(self) -> None:
        if not self._fenced:
            raise DestinationError("WordPress is written to only under the site's lease")

    def _posts(self, locations: Sequence[Location]) -> list[Stored | None]:
        """Return each page's own post, or else the post that has its place."""
        self._finder.forget()
        found = (match.post or match.other for match in self._finder.find(locations))
        return [None if post is None or _is_down(post) else post for post in found]

    def _own_and_up(self, locations: Sequence[Location]) -> dict[int, Stored]:
        self._finder.forget()
        found = self._finder.find(locations)
        own = (post for match in found for post in (*match.copies, match.post) if post)
        return {post.id: post for post in own if not _is_down(post)}

    def _take_down(self, locations: Sequence[Location]) -> None:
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
        writes += [Write("DELETE", f"{self._profile.route}/{post_id}", {}) for post_id in trashed]
        results = self._client.write(writes)
        codes = (result.code if isinstance(result, Failed) else None for result in results)
        no_trash = compress(writes, (code == "rest_trash_not_supported" for code in codes))
        results += self._client.write([write._replace(body={"force": True}) for write in no_trash])
        if left := self._own_and_up(locations):
            failures = [result for result in results if isinstance(result, Failed)]
            raise failures[-1] if failures else Failed(f"WordPress kept the post {min(left)}")

    def _withdrawal(self, post: Stored) -> Write:
        """Marked, so that it is not taken for one that a person unpublished or trashed."""
        route = f"{self._profile.route}/{post.id}"
        marker = (post.marker or Marker("", "", "", ""))._replace(digest=WITHDRAWN)
        content = sealed({**post.data, "status": "draft"}, marker, self._finder.names)
        return Write("POST", route, {"status": "draft", "content": content})


def _is_down(post: Stored) -> bool:
    return post.data["status"] == "trash" or post.is_withdrawn

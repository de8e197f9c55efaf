"""The destination protocol, for WordPress.

WordPress has no conditional write, which leaves these windows:

- An edit that is saved between the lookup and the write is overwritten, and stays in its revisions.
- A create that lands after its retry has finished leaves a copy, which the page's next put deletes.
- Where filters change the markup, a second write records the result. A death between the two sends
  that page to review.
- Children follow a moved parent at once, and their old URLs redirect only from the next deploy.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from seo_pipeline.content.renderers import posts
from seo_pipeline.destinations.protocol import (
    Destination,
    DestinationError,
    Document,
    Found,
    Held,
    Location,
    Outcome,
)
from seo_pipeline.destinations.wordpress.client import WRITES_PER_BATCH, Client
from seo_pipeline.destinations.wordpress.lookup import Finder
from seo_pipeline.destinations.wordpress.owner import OwnerRecord
from seo_pipeline.destinations.wordpress.post_writer import PostWriter
from seo_pipeline.destinations.wordpress.preflight import Profile, profile_of
from seo_pipeline.destinations.wordpress.redirects import OldUrls
from seo_pipeline.destinations.wordpress.removal import Remover
from seo_pipeline.destinations.wordpress.settings import WordPressSettings
from seo_pipeline.destinations.wordpress.stored import Stored, id_in
from seo_pipeline.destinations.wordpress.survey import published, shown, surveyed
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.request_retries import with_retries

PLUGIN_FILE = Path(__file__).with_name("seo-pipeline.php")

_SECONDS_PER_PUT = 10
_LOOKUPS_PER_PUT = 4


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
        return list(self._limits())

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
        writer = PostWriter(self._client, self._profile, self._finder)
        outcomes = dict(zip(pages, writer.put(list(pages.values())), strict=True))
        outcomes.update(zip(redirects, self._old_urls.put(list(redirects.values())), strict=True))
        self._size_batches()
        return [outcomes[number] for number in range(len(documents))]

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        pages = [location for location in locations if location.identity]
        others = [location for location in locations if not location.identity]
        stored = dict(zip(others, self._old_urls.inspect(others), strict=True))
        pages += [other for other in others if not stored[other] and id_in(other.receipt)]
        for location, post in zip(pages, self._posts(pages), strict=True):
            stored[location] = Held(post.digest, post.receipt) if post else None
        return [stored[location] for location in locations]

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        return [shown(post) if post else None for post in self._posts(locations)]

    def remove(self, locations: Sequence[Location]) -> None:
        self._require_fence()
        remover = Remover(self._client, self._profile, self._finder)

        def take_down() -> None:
            self._old_urls.end([location.path for location in locations])
            remover.take_down([location for location in locations if location.identity])

        with_retries(take_down, self._client.clock)

    def listing(self) -> Iterator[Location]:
        return (location for location, _ in published(self._finder))

    def survey(self) -> Iterator[Found]:
        served = set()
        for found in surveyed(self._finder, self._profile):
            served.add(found.location.path)
            yield found
        # The plugin keeps the record of a URL that has a post again, and does not act on it.
        yield from (old for old in self._old_urls.survey() if old.location.path not in served)

    def read_owner(self, site: str) -> bytes | None:
        return OwnerRecord(self._client, site).read() if self._profile.keeps_owner else None

    def write_owner(self, site: str, record: bytes, replaces: bytes | None) -> bool:
        if not self._profile.keeps_owner:
            return True
        return OwnerRecord(self._client, site).write(record, replaces)

    def shows_noindex(self) -> bool:
        return bool(self._profile.plugin)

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

    def _limits(self) -> Iterator[str]:
        profile, settings = self._profile, self._settings
        remedy = f"{PLUGIN_FILE} and then use `run --redo publish`"
        if not profile.plugin:
            yield (
                "Without its plugin, WordPress shows no meta description, noindex, canonical, "
                "JSON-LD or featured image, serves no redirect, and may redirect a removed page to "
                f"a similar slug. To change that, install {remedy}"
            )
        elif not profile.has_current_plugin:
            yield (
                "WordPress has an old version of the plugin, which sets no canonical or featured "
                "image, serves only some redirects, and loses its noindex to SEO plugins. To "
                f"update it, replace it with {remedy}"
            )
        if "featured_media" not in profile.schema:
            yield (
                f"The post type {settings.post_type!r} does not support 'thumbnail', so a page's "
                "`image` does not become its featured image"
            )
        if not profile.keeps_owner:
            yield (
                f"The WordPress user {settings.username} may not save reusable blocks, so there is "
                "no record of which project publishes here. Nothing will stop a copy of the "
                "project, or one whose ledger is lost, from writing over these pages"
            )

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
        return [None if post is None or post.is_down else post for post in found]

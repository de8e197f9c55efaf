"""Old URLs: which ones redirect, and which ones are gone.

Capitals count, `/old` and `/old/` stand in for each other, and a visitor's query is dropped. Only
an editor may redirect to an outside URL, or from a path where WordPress shows something. `/` cannot
redirect. A published post that is not ours keeps its URL until it is adopted.
"""

from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

from seo_pipeline.content.renderers.posts import Redirect
from seo_pipeline.destinations.protocol import (
    Conflict,
    Document,
    Found,
    Held,
    Location,
    Outcome,
    Refused,
)
from seo_pipeline.destinations.wordpress.client import Client, Failed
from seo_pipeline.destinations.wordpress.lookup import Finder, Match
from seo_pipeline.destinations.wordpress.preflight import Profile
from seo_pipeline.destinations.wordpress.redirect_store import FirstVersionStore, Record, Store
from seo_pipeline.destinations.wordpress.removal import Remover
from seo_pipeline.destinations.wordpress.stored import Stored

_UNSERVED = "unserved:"
"""This starts the receipt of a redirect that has no plugin to serve it."""
_KEPT_IN_A_URL = "-~+_.?#=&;,/:%!*[]()@"
"""WordPress drops any other sign from a redirect."""
_NEEDS_UPDATE = Refused("WordPress's seo-pipeline plugin is too old for this redirect; update it")
_NEEDS_PLUGIN = Refused("WordPress needs the seo-pipeline plugin for this redirect; install it")


class OldUrls:
    def __init__(self, client: Client, profile: Profile, finder: Finder) -> None:
        self._client, self._profile, self._finder = client, profile, finder
        self._store = (Store if profile.has_current_plugin else FirstVersionStore)(client, finder)

    def put(self, redirects: Sequence[tuple[Document, Redirect]]) -> list[Outcome]:
        try:
            outcomes = self._put(redirects) if redirects else {}
        except Failed as failure:
            return [failure.refusal(partial=failure.transient)] * len(redirects)
        return [outcomes[document.path] for document, _ in redirects]

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        if not self._profile.plugin:
            receipts = (location.receipt or "" for location in locations)
            unserved = (receipt if receipt.startswith(_UNSERVED) else None for receipt in receipts)
            return [Held(text.removeprefix(_UNSERVED), text) if text else None for text in unserved]
        stored = self._store.read([location.path for location in locations])
        records = (stored[location.path] for location in locations)
        return [Held(record.digest) if record.digest else None for record in records]

    def end(self, paths: Sequence[str]) -> None:
        """Have them answer 404, where WordPress would guess at a post with a similar slug."""
        if self._profile.plugin and paths:
            self._store.write(dict.fromkeys(paths, Record()))

    def survey(self) -> Iterator[Found]:
        for path, record in self._store.every():
            if record.digest:
                yield Found(Location(path), record.digest, redirect_to=record.target)

    def _put(self, redirects: Sequence[tuple[Document, Redirect]]) -> dict[str, Outcome]:
        finder = self._finder
        inner = (redirect.to for _, redirect in redirects if redirect.to.startswith("/"))
        targets = finder.nodes({finder.slugs(path) for path in inner})
        matches = finder.find([document.location for document, _ in redirects])
        outcomes: dict[str, Outcome] = {}
        wanted: dict[str, Record] = {}
        leaving: dict[str, Stored] = {}
        for (document, redirect), match in zip(redirects, matches, strict=True):
            path, to = document.path, redirect.to
            node = targets.get(finder.slugs(to)) if to.startswith("/") else None
            url = f"{finder.root}/" if to == "/" else to
            url = "" if node or url.startswith("/") else quote(url, safe=_KEPT_IN_A_URL)
            record = Record(node.id if node else 0, url, to, document.digest)
            post = self._in_the_way(document, match, record)
            if post and (conflict := _conflict(document, post)):
                outcomes[path] = conflict
            elif not self._profile.plugin:  # `check` says so, and a move must not fail every deploy
                could_be_a_move = not (post or url or finder.slug_problem(path))
                unserved = Held(document.digest, _UNSERVED + document.digest)
                outcomes[path] = unserved if could_be_a_move else _NEEDS_PLUGIN
            elif path == "/":
                outcomes[path] = Refused("the front page is WordPress's own, and cannot redirect")
            elif not (node or url):
                outcomes[path] = Refused(
                    f"it cannot redirect to {to}, which WordPress does not have"
                )
            elif kept := self._store.fit(path, record):
                wanted[path] = kept
                if post:
                    leaving[path] = post
            else:
                outcomes[path] = _NEEDS_UPDATE
        if leaving:
            # The URL never answers 404, and the redirect has no digest until it is served.
            self._store.write({path: wanted[path]._replace(digest="") for path in leaving})
            outcomes.update(self._take_down(leaving))
        wanted = {path: record for path, record in wanted.items() if path not in outcomes}
        stored = self._store.read(list(wanted))
        if changed := {path: record for path, record in wanted.items() if stored[path] != record}:
            self._store.write(changed)
            stored.update(self._store.read(list(changed)))
        return {**outcomes, **{path: Held(record.digest) for path, record in stored.items()}}

    def _in_the_way(self, document: Document, match: Match, record: Record) -> Stored | None:
        """Return the published post that the redirect replaces, or that would hide it."""
        url = unquote(self._finder.root) + document.path
        for post in (match.post, match.other):
            if post and post.data["status"] == "publish" and post.id != record.to:
                is_named = document.adopts and post.digest == document.expected
                is_ours_here = post.marker is not None and post.marker.path == document.path
                has_stayed = post.place == self._finder.places([document.path]).get(document.path)
                if is_named or unquote(post.data["link"]) == url or (is_ours_here and has_stayed):
                    return post
        return None

    def _take_down(self, leaving: Mapping[str, Stored]) -> dict[str, Outcome]:
        """Remove our posts, and make drafts of the others. Return the paths where that failed."""
        ours = [
            Location(path, post.receipt, post.identity)
            for path, post in leaving.items()
            if post.is_intact
        ]
        Remover(self._client, self._profile, self._finder).take_down(ours)
        theirs = {path: post for path, post in leaving.items() if not post.is_intact}
        writes = [self._profile.save(post.id, {"status": "draft"}) for post in theirs.values()]
        results = zip(theirs, self._client.write(writes), strict=True)
        self._finder.forget()
        return {path: result.refusal() for path, result in results if isinstance(result, Failed)}


def _conflict(document: Document, post: Stored) -> Conflict | None:
    if post.digest == document.expected:
        return None
    # As with a removal, an edit does not keep the post that we put at this path.
    is_own = post.receipt == document.receipt or (post.marker and post.marker.path == document.path)
    if document.adopts or not is_own:
        return Conflict(ours=False)
    return None if document.overwrite else Conflict(ours=True)

"""Putting posts: look, write, read back, and mend or undo what WordPress saved otherwise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from seo_pipeline.content.renderers.posts import Post
from seo_pipeline.destinations.protocol import Conflict, Document, Held, Outcome, Refused
from seo_pipeline.destinations.wordpress import fields, markup
from seo_pipeline.destinations.wordpress.client import Client, Failed, Write
from seo_pipeline.destinations.wordpress.images import FeaturedImages
from seo_pipeline.destinations.wordpress.lookup import Finder, Match, Place
from seo_pipeline.destinations.wordpress.post_body import PostBodies
from seo_pipeline.destinations.wordpress.preflight import Profile
from seo_pipeline.destinations.wordpress.stored import HEAD_FIELD, Marker, Stored, sealed
from seo_pipeline.domain.digests import digest_of

_UNCONFIRMED = Refused("what was read back is not what was written", transient=True, partial=True)
_UNMARKED = Refused("WordPress removed the HTML comment that marks the post as ours")
_OWN_FIELDS = (
    "title",
    "content",
    "slug",
    "parent",
    "status",
    "password",
    "featured_media",
    HEAD_FIELD,
)


@dataclass
class _Task:
    document: Document
    post: Post
    outcome: Outcome | None = None
    before: Stored | None = None
    place: Place = (0, "")
    sent: Mapping[str, Any] | None = None
    marker: Marker | None = None
    id: int | None = None
    failure: Failed | None = None
    image_problem: Refused | None = None

    @property
    def result(self) -> Outcome:
        """A page whose image failed is live without it, which `inspect` then confirms."""
        if self.image_problem and isinstance(self.outcome, Held):
            return self.image_problem
        return self.outcome or _UNCONFIRMED


class PostWriter:
    def __init__(self, client: Client, profile: Profile, finder: Finder) -> None:
        self._client, self._profile, self._finder = client, profile, finder
        self._bodies = PostBodies(profile, finder)
        self._images = FeaturedImages(client, profile)

    def put(self, pages: Sequence[tuple[Document, Post]]) -> list[Outcome]:
        tasks = [_Task(document, post, self._problem(document, post)) for document, post in pages]
        while waiting := [task for task in tasks if task.outcome is None]:
            try:
                self._round(self._parents_first(waiting))
            except Failed as failure:
                if not failure.transient:
                    raise
                for task in waiting:
                    task.outcome = task.outcome or failure.refusal(partial=task.sent is not None)
        return [task.result for task in tasks]

    def _problem(self, document: Document, post: Post) -> Refused | None:
        cause = self._finder.slug_problem(document.path)
        if not self._profile.unfiltered_html and (tag := markup.tag_needing_trust(post.html)):
            cause = f"WordPress would strip its <{tag}>, as the user lacks unfiltered_html"
        return Refused(cause) if cause else None

    def _parents_first(self, tasks: Sequence[_Task]) -> list[_Task]:
        """Return the tasks that are not below another of these, nor after the same place."""
        first: dict[tuple[str, ...], _Task] = {}
        for task in tasks:
            first.setdefault(self._finder.slugs(task.document.path), task)
        return [
            task
            for slugs, task in first.items()
            if not any(slugs[:depth] in first for depth in range(1, len(slugs)))
        ]

    def _round(self, tasks: Sequence[_Task]) -> None:
        places = self._finder.places({task.document.path for task in tasks})
        links = self._bodies.permalinks([task.post for task in tasks])
        for task, found in zip(tasks, self._find(tasks), strict=True):
            task.outcome = self._prepare(task, found, places.get(task.document.path), links)
        tasks = [task for task in tasks if task.outcome is None]
        writes = [self._profile.save(task.id, task.sent or {}) for task in tasks]
        for task, result in zip(tasks, self._client.write(writes), strict=True):
            if isinstance(result, Failed):
                task.failure = result
            else:
                task.id = result.get("id", task.id)
        if any(task.before and task.before.place != task.place for task in tasks):
            self._finder.forget()
        self._read_back(tasks)

    def _find(self, tasks: Sequence[_Task]) -> list[Match]:
        """Find each task's post, and delete any copies of it."""
        locations = [
            task.document.location._replace(receipt=str(task.id))
            if task.id and not (task.before and task.before.receipt == task.document.receipt)
            else task.document.location
            for task in tasks
        ]
        found = self._finder.find(locations)
        # Where a post is adopted, another with the page's identity need not be a copy.
        settled = (
            match for task, match in zip(tasks, found, strict=True) if not task.document.adopts
        )
        self._client.write(
            [
                self._profile.delete(copy.id, for_good=True)
                for match in settled
                for copy in match.copies
            ]
        )
        return found

    def _prepare(
        self, task: _Task, found: Match, place: Place | None, links: Mapping[str, str]
    ) -> Outcome | None:
        """Return the task's outcome, or None after making it ready to be written."""
        document, before = task.document, found.post
        if place is None:
            parent = unquote("/".join(self._finder.slugs(document.path)[:-1]))
            return Refused(
                f"WordPress has no {self._client.settings.post_type} at /{parent}/ to be its "
                "parent; create or restore that one, or change the url pattern"
            )
        if other := found.other:
            if other.marker and not self._profile.hierarchical:
                return Refused(f"{other.identity} has the same slug, and this type has no parents")
            return Conflict(ours=False)
        if before and (conflict := self._conflict(task, before, place)):
            return conflict
        image, task.image_problem = self._images.choose(task.post, before)
        sent = self._bodies.of(task.post, place, links, image)
        identity = document.identity or document.path
        marker = Marker(identity, document.path, document.digest, digest_of(sent)[:12])
        if before:
            was = before.marker
            is_same = was and (was.identity, was.sent) == (identity, marker.sent)
            if is_same and before.digest == document.digest:
                return Held(document.digest, before.receipt)
            if before.image and before.image.get("id") == before.featured:
                sent.setdefault("featured_media", 0)
            for name in self._finder.names:  # a cell that has become empty
                is_set = fields.comparable(fields.value_at(before.data, name))
                if is_set and fields.value_at(sent, name) is None:
                    fields.set_at(sent, name, fields.blank(name, self._profile.schema))
            if before.data.get("password"):
                sent["password"] = ""
        sent["content"] = sealed(sent, marker, self._finder.names)
        task.before, task.id = before, before.id if before else None
        task.place, task.sent, task.marker = place, sent, marker
        return None

    def _conflict(self, task: _Task, before: Stored, place: Place) -> Conflict | None:
        document, marker = task.document, before.marker
        if before.is_withdrawn or (before.is_stray and before.receipt != document.receipt):
            return None
        is_known = before.digest in (document.expected, document.digest)
        if document.adopts:
            return None if is_known else Conflict(ours=False)
        if document.overwrite:
            return None
        # Under another parent, although the one that we gave it is still the right one.
        if not marker or not before.is_intact or int(marker.parent) == place[0] != before.place[0]:
            return Conflict(ours=True, edited=True)
        if self._images.would_replace_a_choice(task.post, before):
            return Conflict(ours=True, edited=True)
        is_known = marker.digest in (document.expected, document.digest)
        return None if is_known else Conflict(ours=True)

    def _read_back(self, tasks: Sequence[_Task]) -> None:
        mending: list[tuple[_Task, Write, Refused | None]] = []
        for task, (post, _, _) in zip(tasks, self._find(tasks), strict=True):
            failure = task.failure
            if post is None and task.id and not task.before:
                mending.append((task, self._profile.delete(task.id, for_good=True), _UNMARKED))
            elif post is None or (task.before and post.data == task.before.data):
                task.outcome = self._unwritten(task, post)
            elif failure and failure.status and not failure.transient:  # it stopped half way
                mending.append((task, self._undo(task, post), failure.refusal()))
            elif not post.marker or post.marker[:4] != (task.marker or ())[:4]:
                task.outcome = _UNCONFIRMED
            elif cause := self._not_kept(task, post):
                refusal = Refused(cause, transient=failure is not None)
                mending.append((task, self._undo(task, post), refusal))
            elif post.is_intact:
                task.outcome = Held(post.digest, post.receipt)
            else:  # its filters tidied the markup, which must not pass for a person's edit
                content = sealed(post.data, post.marker, self._finder.names)
                mending.append((task, self._profile.save(post.id, {"content": content}), None))
        results = self._client.write([write for _, write, _ in mending])
        for (task, _, why), result in zip(mending, results, strict=True):
            if why:
                task.outcome = result.refusal(partial=True) if isinstance(result, Failed) else why
        resealed = [task for task in tasks if task.outcome is None]
        for task, (post, _, _) in zip(resealed, self._find(resealed), strict=True):
            task.outcome = _confirmed(task, post) or _UNCONFIRMED

    def _unwritten(self, task: _Task, post: Stored | None) -> Outcome:
        failure = task.failure
        if failure is None:
            return _confirmed(task, post) or _UNCONFIRMED
        if failure.code == "rest_post_invalid_id":  # it or its parent was deleted just now
            self._finder.forget()
            return Refused(str(failure), transient=True)
        # With no answer, WordPress may still be working on it.
        return failure.refusal(partial=failure.transient and failure.retry_after is None)

    def _not_kept(self, task: _Task, post: Stored) -> str | None:
        if post.place != task.place:
            return (
                f"WordPress changed the slug to {unquote(post.place[1])!r}; a media file or a post "
                "that this user cannot see may have the one that was asked for"
            )
        if post.data["status"] != "publish":
            return f"WordPress gave it the status {post.data['status']!r}"
        for name in [*self._finder.names, (HEAD_FIELD,), ("featured_media",)]:
            sent, kept = (fields.value_at(side, name) for side in (task.sent or {}, post.data))
            is_short = isinstance(sent, list) and len(kept or ()) < len(set(map(str, sent)))
            if fields.comparable(sent) and (is_short or not fields.comparable(kept)):
                return f"WordPress dropped the value of the field {'.'.join(name)}"
        return None

    def _undo(self, task: _Task, post: Stored) -> Write:
        before = task.before
        if before is None or before.is_stray:
            return self._profile.delete(post.id, for_good=True)
        body: dict[str, Any] = {}
        for name in [*((key,) for key in _OWN_FIELDS), *self._finder.names]:
            if (value := fields.value_at(before.data, name)) is not None:
                fields.set_at(body, name, value)
        if body["status"] == "trash":  # which no update may ask for
            body["status"] = "draft"
        return self._profile.save(post.id, body)


def _confirmed(task: _Task, post: Stored | None) -> Held | None:
    return Held(post.digest, post.receipt) if post and post.digest == task.document.digest else None

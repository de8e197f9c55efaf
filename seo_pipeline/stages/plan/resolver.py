"""Gives desired pages their URLs and the input hashes that show which of them have changed.

A page's templates are evaluated only when its hash has changed, so an unchanged row costs one
digest. The hash is that of the page's own input, followed by those of its refs and its lists.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import groupby

import orjson

from seo_pipeline.config.home import HOME_TYPE
from seo_pipeline.config.project import Site
from seo_pipeline.content import payload, urls
from seo_pipeline.content.templates.markdown import is_corrected
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.digests import digest, digest_of
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.plain_text import json_without_controls
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.facts import Facts
from seo_pipeline.stages.plan.lists.withheld import Withheld

NOT_INPUT = {"source", "where", "review", "checks", "refresh_after", "related", "children"}
NOT_INPUT |= {
    "aliases",
    "redirect_to",
    "on_remove",
    "renamed_from",
    "localized",
    "locales",
    "search",
}
NOBODY = -1
"""A path with this owner is taken, though by no page."""
_OWN_FILES = ("/index", "/404")
"""As bare paths, these would be the files of the home page and the 404 page."""
_NOT_MADE = "*"
"""This ends the hash of input that a pinned page was not made from, so its release redrafts it."""


class Resolver:
    def __init__(
        self,
        site: Site,
        templates: Mapping[str, PageTemplates],
        facts: Facts,
        destination: str,
        owners: Iterable[tuple[str, int | DesiredPage]],
    ) -> None:
        """`owners` are the paths that are planned or answering, each with its page."""
        self._site, self._config = site, site.config
        self._templates = templates
        self._facts = facts
        self._unread_owners = owners
        self._owners: dict[str, tuple[int | DesiredPage, str]] | None = None
        homes = site.config.home_paths.items()
        self._homes = {urls.identity(path).removesuffix("/"): locale for path, locale in homes}
        locales = site.config.all_locales.values()
        self._own_files = {locale.path(path) for locale in locales for path in _OWN_FILES}
        self._is_localized = any(own.localized for own in site.config.page_types.values())
        # A new destination is new input for every page, so all are published there.
        self._type_hashes: dict[str, bytes] = {}
        for name, page_type in site.config.types.items():
            settings = page_type.model_dump(mode="json", exclude=NOT_INPUT, exclude_defaults=True)
            parts: list[object] = [templates[name].fingerprint, settings, destination]
            if (style := site.config.urls.trailing_slash) is not True:
                parts.append(style)
            self._type_hashes[name] = digest_of(parts).encode()

    def resolve(self, ordered: list[DesiredPage]) -> None:
        """Set each page's path, and its input hash but for its lists."""
        for _, level in groupby(ordered, lambda page: page.rank):
            moving = [page for page in level if self._hash_and_route(page)]
            moving.sort(key=self._turn)
            # Plain URLs first, so that a suffix never takes the URL that another row spells out.
            for page in [page for page in moving if not self._take(page, page.path)]:
                self._settle_collision(page, ordered)
        self._facts.settle()
        for page in ordered:
            if page.refs and not page.errors:
                page.input_hash += digest(self._refs_payload(page))
            if page.known:
                page.priority = page.known.priority

    def _turn(self, page: DesiredPage) -> tuple[bool, bool]:
        """One-off pages choose first, and a page that had to take a suffix before chooses last."""
        return page.type in self._config.row_types, bool(page.known and page.known.wanted_path)

    def hash_lists(
        self, pages: Iterable[DesiredPage], withheld: Withheld, *, is_edited: bool
    ) -> list[DesiredPage]:
        """Complete the pages' hashes, so that a change to lists undoes no person's decision.

        A page that was rolled back follows its lists only if the site `is_edited`: a rollback
        changes lists itself. Return those whose lists have so changed with no job.
        """
        left_behind = []
        for page in pages:
            own, known = page.input_hash, page.known
            page.input_hash += self._facts.digest_of_lists(page)
            if not (known and page.is_as_known and known.input_hash.startswith(own)):
                continue
            if withheld.keeps_back(page):
                page.input_hash = known.input_hash
            elif known.pinned and known.input_hash != page.input_hash:
                behind = page.input_hash + _NOT_MADE
                if behind != known.input_hash and not is_edited:
                    known.input_hash = behind
                    left_behind.append(page)
                if behind == known.input_hash:
                    page.input_hash = behind
        return left_behind

    def _hash_and_route(self, page: DesiredPage) -> bool:
        """Set the page's input hash, and return whether it needs a path that it does not have."""
        known = page.known if page.known and not page.known.removed else None
        if known:
            page.path, page.wanted_path = known.path, known.wanted_path
        self._check_parent(page)
        templates = self._templates[page.type]
        marked = _corrections(payload.encode_rows(page.rows), templates.reads_markdown)
        page.input_hash = self._hash(page, page.rows, marked)
        if page.errors or page.blocked:
            return False
        if known and known.input_hash.startswith(page.input_hash):
            page.is_as_known, page.title, page.label = True, known.title, known.label
            return False
        if known and (marked or page.former_rows):
            # A page that only a newer release changes keeps its URL, and a pinned one its pin.
            former = self._hash(page, page.former_rows or page.rows)
            if known.input_hash.startswith(former):
                if known.pinned and not self._is_localized:  # or `keep_pins` gives it a new hash
                    page.input_hash, page.is_as_known = former, True
                return False
        try:
            path = templates.path(self._facts.context(page, templates.refs_in_url))
            if cause := self._home_at(path, page):
                raise PageError("url", cause)
        except PageError as error:
            page.errors = {error.field: error.cause}
            page.input_hash = f"!{page.input_hash}"  # never taken for one that has its URL
            return False
        if known and known.path and path == (known.wanted_path or known.path):
            return False
        if page.adopted and page.adopted.wanted_path == path:
            page.path = page.adopted.path
            page.wanted_path = None if page.path == path else path
            return False
        page.path, page.wanted_path = path, None
        return True

    def _home_at(self, path: str, page: DesiredPage) -> str | None:
        """Say whose home page is in the way of a page at this path."""
        locale = self._homes.get(urls.identity(path).removesuffix("/"))
        if locale is None or page.type == locale.type_of(HOME_TYPE):
            return None
        if locale.is_default:
            return "/ is the home page; set `home: false` to use it"
        return f"{path} is the home page in {locale.language}; give that locale another `prefix`"

    def require_free_homes(self, pages: Iterable[DesiredPage]) -> None:
        """A new locale must not take the URL of a page that is older than it."""
        for page in pages if self._config.locales else ():
            if page.path and page.path != "/" and self._home_at(page.path, page):
                code = self._homes[urls.identity(page.path).removesuffix("/")].language
                cause = f"{page.path} is the URL of {page.name}, so it cannot be this home page"
                raise self._site.error(
                    f"locales.{code}: {cause}; give another `prefix`", "locales", code
                )

    def _hash(self, page: DesiredPage, rows: payload.Rows, mark: bytes = b"") -> str:
        parts = [self._type_hashes[page.type], payload.encode_rows(rows)]
        if page.errors or page.blocked:
            return digest(b"".join([*parts, orjson.dumps([page.errors, page.blocked])]))
        parts.append(self._facts.of_parent(page) or b"")
        if in_url := self._templates[page.type].refs_in_url:  # the others may have no path yet
            parts.append(self._refs_payload(page, in_url))
        parts.append(mark)
        if page.dates:
            parts.append(orjson.dumps(page.dates))
        parts.append(b"home" if self._config.home else b"")
        return digest(b"".join(parts))

    def _check_parent(self, page: DesiredPage) -> None:
        if (parent := page.parent) and not page.blocked:
            uses = self._templates[page.type].uses("parent")
            no_facts = not parent.rows and uses - {"url"}
            if no_facts or (parent.path is None and uses):
                page.blocked = {"parent": f"{parent.name} cannot be made yet"}

    def _settle_collision(self, page: DesiredPage, planned: list[DesiredPage]) -> None:
        taken = str(page.path)
        if page.type not in self._config.row_types:  # its URL was written out, to be just that
            owner = self._owner_of(taken)
            name = next(
                (p.name for p in planned if owner in (p, p.id)), "a removed page or a redirect"
            )
            cause = f"url: {taken} belongs to {name}, which must be gone before this takes it"
            raise self._site.error(cause, *self._config.keys_of(page.type), "url")
        page.wanted_path = taken
        others = urls.alternatives(
            taken, page.key, columns=len(self._config.types[page.type].identity)
        )
        next(path for path in others if self._take(page, path))

    def _take(self, page: DesiredPage, path: str | None) -> bool:
        """Give the page this path, unless it is or was another's."""
        assert path
        free = None, page, page.id
        if self._owner_of(path) not in free or path in self._own_files:
            return False
        has_twin = path.endswith("/") or urls.is_bare(path)
        if has_twin and self._owner_of(urls.respelled(path), exactly=True) not in free:
            return False
        assert self._owners is not None
        self._owners[urls.page_identity(path)], page.path = (page, path), path
        return True

    def _owner_of(self, path: str, *, exactly: bool = False) -> int | DesiredPage | None:
        """Find who has the path, or without `exactly` any path that is the same file."""
        if self._owners is None:
            self._owners = {urls.page_identity(at): (who, at) for at, who in self._unread_owners}
        owner, spelled = self._owners.get(urls.page_identity(path), (None, path))
        return (
            None if exactly and owner and urls.identity(spelled) != urls.identity(path) else owner
        )

    def schedule(self, page: DesiredPage) -> None:
        """Set a changed page's priority and date."""
        page.priority = 0
        if page.errors or page.blocked:
            return
        page_type, templates = self._config.types[page.type], self._templates[page.type]
        if page_type.priority is None and page_type.publish_after is None:
            return
        try:
            context = self._facts.context(page)
            page.priority = templates.priority(context)
            page.publish_after = templates.publish_after(context)
        except PageError as error:
            page.errors = {error.field: error.cause}

    def _refs_payload(self, page: DesiredPage, only: Collection[str] | None = None) -> bytes:
        return b",".join(facts or b"" for facts in self._facts.of_refs(page, only).values())


def _corrections(rows: bytes, reads_markdown: bool) -> bytes:
    """Name what an earlier release made otherwise of these rows, so that a plan shows the page."""
    marks = b"markdown" if reads_markdown and is_corrected(rows) else b""
    return marks if json_without_controls(rows) == rows else marks + b"controls"

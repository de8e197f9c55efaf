"""Giving wanted pages their URLs, and finding which of them differ from the ledger's.

A page's templates are evaluated only when its hash has changed, so an unchanged row costs one
digest.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import groupby

import orjson

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import urls
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.digests import compact_json, digest, digest_of
from seo_pipeline.domain.errors import PageError
from seo_pipeline.stages import payload
from seo_pipeline.stages.plan.desired_page import DesiredPage

_NOT_INPUT = {"source", "where", "review", "checks", "refresh_after"}


class Resolver:
    def __init__(
        self,
        config: SiteConfig,
        templates: Mapping[str, PageTemplates],
        destination: str,
        owners: Iterable[tuple[str, int]],
    ) -> None:
        """`owners` are the paths that are planned or answering, each with its page's id."""
        self._config = config
        self._templates = templates
        self._unread_owners = owners
        self._owners: dict[str, int | DesiredPage] | None = None
        self._facts: dict[tuple[DesiredPage, frozenset[str]], bytes] = {}
        self._titling: set[DesiredPage] = set()
        self._uses = {
            name: (own.uses("parent"), own.uses("refs")) for name, own in templates.items()
        }
        # A new destination is new input for every page, so all are published there.
        self._type_hashes = {
            name: digest_of(
                [
                    templates[name].fingerprint,
                    page_type.model_dump(mode="json", exclude=_NOT_INPUT, exclude_defaults=True),
                    destination,
                ]
            ).encode()
            for name, page_type in config.page_types.items()
        }

    def resolve(self, ordered: list[DesiredPage]) -> None:
        """Set each page's path and input hash."""
        for _, level in groupby(ordered, lambda wanted: wanted.rank):
            homeless = [wanted for wanted in level if self._keep_or_ask(wanted)]
            # Plain URLs first, so that a suffix never takes the URL that another row spells out.
            for wanted in [wanted for wanted in homeless if not self._take(wanted, wanted.path)]:
                wanted.wanted_path = asked = str(wanted.path)
                next(one for one in urls.alternatives(asked, wanted.key) if self._take(wanted, one))
        self._facts.clear()  # titles may have been made before their refs had paths
        for wanted in ordered:
            if wanted.refs and not wanted.errors:
                wanted.input_hash += digest(self._refs_payload(wanted))
            if wanted.known:
                wanted.priority = wanted.known.priority

    def payload_of(self, wanted: DesiredPage) -> bytes:
        return payload.encode(wanted.rows, self._parent_facts(wanted), self._ref_facts(wanted))

    def _keep_or_ask(self, wanted: DesiredPage) -> bool:
        """Hash the page. Returns whether it asks for a path that it does not have yet."""
        known = wanted.known if wanted.known and not wanted.known.removed else None
        if known:
            wanted.path, wanted.wanted_path = known.path, known.wanted_path
        self._check_parent(wanted)
        templates = self._templates[wanted.type]
        parts = [self._type_hashes[wanted.type], payload.encode_rows(wanted.rows)]
        if wanted.errors or wanted.blocked:
            wanted.input_hash = digest(
                b"".join(parts) + orjson.dumps([wanted.errors, wanted.blocked])
            )
            return False
        parts.append(self._parent_facts(wanted) or b"")
        in_url = templates.refs_in_url  # the other refs may have no path yet
        if in_url:
            parts.append(self._refs_payload(wanted, in_url))
        parts.append(b"home" if self._config.home else b"")
        wanted.input_hash = digest(b"".join(parts))
        if known and known.input_hash.startswith(wanted.input_hash):
            return False
        try:
            asked = templates.path(self._context(wanted, in_url))
            if asked == "/" and self._config.home:
                raise PageError("url", "/ is the home page; set `home: false` to use it")
        except PageError as error:
            wanted.errors = {error.field: error.cause}
            wanted.input_hash = f"!{wanted.input_hash}"  # never taken for one that has its URL
            return False
        if known and known.path and asked == (known.wanted_path or known.path):
            return False
        wanted.path, wanted.wanted_path = asked, None
        return True

    def _check_parent(self, wanted: DesiredPage) -> None:
        parent, uses = wanted.parent, self._uses[wanted.type][0]
        if parent and not wanted.blocked:
            no_facts = not parent.rows and uses - {"url"}
            if no_facts or (parent.path is None and uses):
                wanted.blocked = {"parent": f"{parent.name} cannot be made yet"}

    def _take(self, wanted: DesiredPage, path: str | None) -> bool:
        """Give the page this path, unless it is or was another's."""
        if self._owners is None:
            self._owners = {urls.identity(path): owner for path, owner in self._unread_owners}
        owner = self._owners.setdefault(urls.identity(str(path)), wanted)
        if owner is wanted or (wanted.known and owner == wanted.known.id):
            wanted.path = path
            return True
        return False

    def schedule(self, wanted: DesiredPage) -> None:
        """Set a changed page's priority and date."""
        wanted.priority = 0
        if wanted.errors or wanted.blocked:
            return
        page_type, templates = self._config.page_types[wanted.type], self._templates[wanted.type]
        if page_type.priority is None and page_type.publish_after is None:
            return
        try:
            context = self._context(wanted)
            wanted.priority = templates.priority(context)
            wanted.publish_after = templates.publish_after(context)
        except PageError as error:
            wanted.errors = {error.field: error.cause}

    def _context(
        self, wanted: DesiredPage, only_refs: Collection[str] | None = None
    ) -> payload.Context:
        refs = self._ref_facts(wanted, only_refs)
        encoded = payload.encode(wanted.rows, self._parent_facts(wanted), refs)
        return payload.decode(encoded, self._config, wanted.type)

    def _parent_facts(self, wanted: DesiredPage) -> bytes | None:
        uses = self._uses[wanted.type][0]
        return self._facts_of(wanted.parent, uses) if wanted.parent else None

    def _ref_facts(
        self, wanted: DesiredPage, only: Collection[str] | None = None
    ) -> dict[str, bytes | None]:
        names, uses = self._config.page_types[wanted.type].refs, self._uses[wanted.type][1]
        return {
            name: self._facts_of(ref, uses) if ref and ref.rows else None
            for name, ref in zip(names, wanted.refs, strict=False)
            if only is None or name in only
        }

    def _refs_payload(self, wanted: DesiredPage, only: Collection[str] | None = None) -> bytes:
        return b",".join(facts or b"" for facts in self._ref_facts(wanted, only).values())

    def _facts_of(self, other: DesiredPage, uses: frozenset[str]) -> bytes:
        """Only what the templates read, so that other changes to the page redraft nothing."""
        if (other, uses) not in self._facts:
            facts: dict[str, object] = {"page": other.name}
            if "url" in uses:
                facts["url"] = other.path
            if "title" in uses:
                facts["title"] = self._title(other)
            if "row" in uses and other.rows:
                facts["row"] = orjson.Fragment(other.first_row)
            self._facts[other, uses] = compact_json(facts)
        return self._facts[other, uses]

    def _title(self, wanted: DesiredPage) -> str | None:
        """None if it cannot be made; the page itself reports why when it is drafted."""
        if wanted in self._titling or not wanted.rows:
            return None
        self._titling.add(wanted)
        try:
            templates = self._templates[wanted.type]
            return templates.title(self._context(wanted, None if templates.title_uses_refs else ()))
        except (PageError, RecursionError):
            return None
        finally:
            self._titling.discard(wanted)

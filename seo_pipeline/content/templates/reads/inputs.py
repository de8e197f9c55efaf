"""What one page type's templates read, and so what its pages must be made again for."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Literal

from jinja2 import nodes

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.dependence import locale_facts
from seo_pipeline.content.templates import sandbox, syntax
from seo_pipeline.content.templates.reads.items import ItemFlow, ItemReads
from seo_pipeline.content.templates.reads.paths import Read, bound_names, reads_of
from seo_pipeline.content.templates.reads.sections import SectionReads
from seo_pipeline.domain.digests import digest

LINK_FACTS = frozenset({"url", "title", "label", "row"})
# The other settings choose rows or schedule work, and leave a given row's page as it is.
_SETTINGS_THAT_SHAPE_PAGES = {
    "columns", "order_by", "parent", "refs", "url", "title", "description", "template",
    "structured_data", "noindex", "priority", "publish_after", "sections", "label", "image",
    "canonical",
}  # fmt: skip
_OF_LANGUAGE = {("page", "locale"), ("page", "language_name"), ("site", "language")}


class TemplateInputs:
    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        self._type, self._locale = config.types[type_name], config.locale_of(type_name)
        self._fields = config.post_fields
        self._snippets = [*syntax.snippets(self._type), *syntax.field_snippets(config)]
        self._timezone = config.timezone
        self._site = sandbox.site_variables(config, self._locale)
        self._models = [config.models[section.model] for section in self._type.sections.values()]
        self._files = files
        has_labels = any(page_type.label for page_type in config.page_types.values())
        self._whole_link = LINK_FACTS if has_labels else LINK_FACTS - {"label"}
        self._uses: dict[str, frozenset[str]] = {}

    @cached_property
    def fingerprint(self) -> str:
        """This changes when the same context could give another page, URL, priority or date."""
        paths = {read.path for read in self._reads}
        is_whole = ("page",) in paths and not any("page" in bound_names(t) for t in self._trees)
        if is_whole or ("page", "canonical") in paths:
            paths.add(("site", "base_url"))
        if not paths.isdisjoint(_OF_LANGUAGE):
            paths.add(("site", "language"))
        site_paths = sorted(path[1:] for path in paths if path[0] == "site")
        facts = [
            self._type.model_dump(include=_SETTINGS_THAT_SHAPE_PAGES, exclude_defaults=True),
            sorted(self.texts.items()),
            [_value_at(self._site, path) for path in site_paths],
            [model.voice for model in self._models],
            self._timezone if self._type.publish_after else None,
            self._fields,
            *locale_facts(self._trees, self._files, self._locale),
        ]
        if not self._locale.is_default:
            facts += self._locale.language, self._locale.prefix
        return digest(json.dumps(facts, default=str, skipkeys=True).encode())

    def is_translated_otherwise_by(self, files: Mapping[str, str]) -> bool:
        now, other = (locale_facts(self._trees, own, self._locale) for own in (self._files, files))
        return now != other

    def uses(self, name: Literal["parent", "refs"]) -> frozenset[str]:
        """Which of a link's facts may be read from the parent, or from any ref."""
        if name not in self._uses:
            depth = 1 if name == "parent" else 2
            reads = (read for read in self._reads if read.path[0] == name)
            facts = (_link_facts(read, depth, self._whole_link) for read in reads)
            self._uses[name] = frozenset().union(*facts)
        return self._uses[name]

    @cached_property
    def list_reads(self) -> dict[str, ItemReads]:
        trees = {str(place): tree for place, tree in enumerate(self._trees)}
        return ItemFlow(trees, self._type.lists).reads

    @cached_property
    def section_reads(self) -> SectionReads:
        return SectionReads(self._type, self._snippets, self._files)

    @cached_property
    def reads_markdown(self) -> bool:
        filters = (applied for tree in self._trees for applied in tree.find_all(nodes.Filter))
        return any(applied.name == "markdown" for applied in filters)

    @cached_property
    def reads_page(self) -> bool:
        return bool(self._type.canonical) or any(read.path[0] == "page" for read in self._reads)

    @cached_property
    def only_counts_rows(self) -> bool:
        """Whether nothing is read from `rows` but how many there are."""
        of_rows = (read for read in self._reads if read.path[0] == "rows")
        return all(read.path == ("rows",) and read.kind == "counted" for read in of_rows)

    @cached_property
    def refs_in_url(self) -> frozenset[str]:
        return self._refs_in(self._type.url)

    @cached_property
    def names_use_refs(self) -> bool:
        return bool(self._refs_in(self._type.title) or self._refs_in(self._type.label or ""))

    @cached_property
    def title_uses_lists(self) -> bool:
        return any(path[0] == "lists" for path in self._paths_in(self._type.title))

    @cached_property
    def url_has_locale(self) -> bool:
        """Whether the `url` pattern may write the prefix itself."""
        return not {*_OF_LANGUAGE, ("site", "prefix")}.isdisjoint(self._paths_in(self._type.url))

    @cached_property
    def prompts_without_language(self) -> frozenset[str]:
        """The sections whose prompts would not tell the model which language to write."""

        def names_language(files: Iterable[str]) -> bool:
            trees = map(syntax.parse, syntax.reachable_templates(self._files, files).values())
            return any(read.path in _OF_LANGUAGE for tree in trees for read in reads_of(tree))

        sections = self._type.sections.items()
        return frozenset(name for name, own in sections if not names_language(own.files.values()))

    def _paths_in(self, pattern: str) -> Iterator[tuple[str, ...]]:
        trees = syntax.with_included(self._files, syntax.parse(pattern))
        return (read.path for tree in trees for read in reads_of(tree))

    def _refs_in(self, pattern: str) -> frozenset[str]:
        """The refs that it names; all of them if it picks one at run time."""
        paths = self._paths_in(pattern)
        named = {path[1] if path[1:] else "" for path in paths if path[0] == "refs"}
        return frozenset(named if named <= self._type.refs.keys() else self._type.refs)

    @cached_property
    def texts(self) -> dict[str, str]:
        """The files that this type's pages are made from, by name."""
        names = [n for snippet in self._snippets for n in syntax.included_names(snippet.tree())]
        roots = [self._type.template, *self._type.prompt_files, *names]
        return syntax.reachable_templates(self._files, roots)

    @cached_property
    def _trees(self) -> list[nodes.Node]:
        trees = [s.tree() for s in self._snippets if s.keys[0] not in syntax.NOT_CONTENT_KEYS]
        return [*trees, *map(syntax.parse, self.texts.values())]

    @cached_property
    def _reads(self) -> list[Read]:
        return [read for tree in self._trees for read in reads_of(tree) if not read.local]


def _link_facts(read: Read, depth: int, whole: frozenset[str]) -> frozenset[str]:
    if len(read.path) > depth:
        return LINK_FACTS & {read.path[depth]}
    return frozenset({"url"}) if read.kind in ("tested", "probed") else whole


def _value_at(value: object, path: tuple[str, ...]) -> object:
    for key in path:
        if not isinstance(value, dict):
            break
        if key not in value:
            return []
        value = value[key]
    return [value]

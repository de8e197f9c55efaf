"""Which sections a page type's prompts and settings print."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import TopologicalSorter

from jinja2 import nodes

from seo_pipeline.config.pages import PageType
from seo_pipeline.content.templates import syntax
from seo_pipeline.content.templates.reads.paths import Path, reads_of


class SectionReads:
    def __init__(
        self,
        page_type: PageType,
        snippets: Sequence[syntax.Snippet],
        files: Mapping[str, str],
    ) -> None:
        self._sections, self._template = page_type.sections, page_type.template
        self._snippets, self._files = snippets, files

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        """This maps each section to those that its prompt prints, and follows them in its order.

        Raises `graphlib.CycleError`.
        """
        found = {}
        for name, section in self._sections.items():
            named = {path[0] for path in self._read_by(section.files.values()) if path}
            found[name] = [other for other in self._sections if other in named - {name}]
        return {name: found[name] for name in TopologicalSorter(found).static_order()}

    def lineage(self, section: str) -> list[str]:
        """List a section and all that it builds on, at any remove."""
        found = [section]
        for name in found:
            found += [need for need in self.needs[name] if need not in found]
        return found

    @cached_property
    def in_title(self) -> frozenset[str]:
        return self.shown_in("title")

    @cached_property
    def in_settings(self) -> frozenset[str]:
        return frozenset[str]().union(*map(self.shown_in, self._paths.keys() - {"body"}))

    def shown_in(self, place: str) -> frozenset[str]:
        """Name the sections that a setting, or the `body`, may print some part of."""
        paths = self._paths.get(place, ())
        return frozenset(name for name in self._sections if any(_meet(p, (name,)) for p in paths))

    def places_of(self, part: str) -> set[str]:
        """Name the settings that may print a part, and the `body` if it may."""
        own = tuple(part.split("."))
        return {place for place, paths in self._paths.items() if any(_meet(p, own) for p in paths)}

    @cached_property
    def _paths(self) -> dict[str, set[Path]]:
        found: dict[str, set[Path]] = {"body": self._read_by([self._template])}
        for snippet in self._snippets if self._sections else ():
            trees = syntax.with_included(self._files, snippet.tree())
            found.setdefault(str(snippet.keys[0]), set()).update(_paths_in(trees))
        return found

    def _read_by(self, files: Iterable[str]) -> set[Path]:
        texts = syntax.reachable_templates(self._files, files).values()
        return _paths_in(map(syntax.parse, texts))


def _paths_in(trees: Iterable[nodes.Node]) -> set[Path]:
    """Return what is read below `sections`. An empty path may be any of them."""
    reads = (read for tree in trees for read in reads_of(tree) if not read.local)
    return {read.path[1:] for read in reads if read.path[0] == "sections"}


def _meet(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]

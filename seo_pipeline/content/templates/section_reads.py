"""Which sections a page type's prompts and settings print."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import TopologicalSorter

from jinja2 import nodes

from seo_pipeline.config.sections import Section
from seo_pipeline.content.templates import syntax
from seo_pipeline.content.templates.reads import reads_of


class SectionReads:
    def __init__(
        self,
        sections: Mapping[str, Section],
        snippets: Sequence[syntax.Snippet],
        files: Mapping[str, str],
    ) -> None:
        self._sections, self._snippets, self._files = sections, snippets, files

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        """This maps each section to those that its prompt prints, and follows them in its order.

        Raises `graphlib.CycleError`.
        """
        found = {}
        for name, section in self._sections.items():
            texts = syntax.reachable_templates(self._files, section.files.values()).values()
            named = self._named_in([syntax.parse(text) for text in texts])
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
        return self.in_setting("title")

    def in_setting(self, key: str) -> frozenset[str]:
        return self._in_snippets(snippet for snippet in self._snippets if snippet.keys[0] == key)

    @cached_property
    def in_settings(self) -> frozenset[str]:
        return self._in_snippets(self._snippets)

    def _in_snippets(self, snippets: Iterable[syntax.Snippet]) -> frozenset[str]:
        trees = (syntax.with_included(self._files, snippet.tree()) for snippet in snippets)
        named = frozenset[str]().union(*map(self._named_in, trees))
        return frozenset(self._sections if "" in named else named & self._sections.keys())

    @staticmethod
    def _named_in(trees: Sequence[nodes.Node]) -> set[str]:
        """An empty name stands for one that is chosen at run time."""
        reads = (read for tree in trees for read in reads_of(tree) if not read.local)
        return {"".join(read.path[1:2]) for read in reads if read.path[0] == "sections"}

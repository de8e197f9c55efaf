"""Which rows a site's layout and lists of children read. No others are loaded, or watched."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

from jinja2 import nodes

from seo_pipeline.config.home import HOME_TYPE, is_home
from seo_pipeline.config.lists import Children
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.templates import syntax
from seo_pipeline.content.templates.reads.paths import key_read


class LayoutReads:
    def __init__(self, config: SiteConfig, files: Mapping[str, str]) -> None:
        self._config = config
        texts = syntax.reachable_templates(files, filter(None, [config.layout]))
        self._trees = {name: syntax.parse(text) for name, text in texts.items()}
        owners = [owner for tree in self._trees.values() for owner in _owners_of_rows(tree)]
        self.links = any(owner != "page" for owner in owners)
        """Whether the layout reads the `row` of any of its links."""
        self._own, self.any_row = "page" in owners, bool(owners)

    @cached_property
    def columns(self) -> dict[str, tuple[str, int]]:
        """The columns that the layout names, each with a template and line that does."""
        return {
            column: (name, node.lineno)
            for name, tree in self._trees.items()
            for node in _lookups(tree)
            if (column := key_read(node)) and _is_row(node.node) and not hasattr(dict, column)
        }

    def children_of(self, hub_type: str | None) -> Children | None:
        """Return how a type's pages list their children, or None if they do not."""
        if hub_type in self._config.row_types:
            return self._config.row_types[hub_type].children or None
        home = self._config.home
        return (home.children or None) if home and is_home(hub_type or HOME_TYPE) else Children()

    def children_rows(self, hub_type: str | None) -> bool:
        children = self.children_of(hub_type)
        return bool(children and (self.links or children.order_by or children.template))

    def own_row(self, type_name: str) -> bool:
        children = self.children_of(type_name)
        return self._own or bool(children and children.template)

    @cached_property
    def shown_types(self) -> frozenset[str]:
        """The types whose input may show in a file though their content stays the same."""
        return frozenset(
            name
            for name, own in self._config.types.items()
            if self.links
            or self.own_row(name)
            or own.related
            or self.children_rows(own.parent.type if own.parent else None)
        )


def _lookups(tree: nodes.Node) -> Iterator[nodes.Getattr | nodes.Getitem]:
    yield from tree.find_all(nodes.Getattr)
    yield from tree.find_all(nodes.Getitem)


def _is_row(node: nodes.Node) -> bool:
    """Tell whether this reads `row` of something, other than of what `site` holds."""
    return key_read(node) == "row" and all(
        name.name != "site" for name in node.find_all(nodes.Name)
    )


def _owners_of_rows(tree: nodes.Node) -> Iterator[str]:
    """Name each variable whose `row` is read, or give "" where that is not plain."""
    for part in _lookups(tree):
        if _is_row(part):
            yield getattr(part.node, "name", "")
    for applied in tree.find_all(nodes.Filter):
        for text in applied.find_all(nodes.Const):
            if str(text.value).partition(".")[0] == "row":
                yield ""


@lru_cache(maxsize=8)
def layout_reads_of(snapshot: Snapshot) -> LayoutReads:
    return LayoutReads(snapshot.config, snapshot.files)

"""The texts that a type's template may write on any of its pages, as a reader sees them."""

from collections.abc import Iterator, Mapping

from jinja2 import nodes

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks.placeholders import strings_in
from seo_pipeline.content.checks.words import shown_html, text_of
from seo_pipeline.content.templates.syntax import parse, reachable_templates

_GAP = "\0"


class TemplateText:
    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        sources = reachable_templates(files, [config.types[type_name].template]).values()
        self.trees = list(map(parse, sources))
        self.as_written: list[str] = []
        """These show alike in every locale."""
        self.others = list(strings_in(list(config.locale_of(type_name).vars.values())))
        """These are `vars`, and the strings in expressions."""
        for tree in self.trees:
            # Joined first, since a tag may open in one piece and close in another.
            data = tree.find_all(nodes.TemplateData)
            self.as_written += _pieces(_GAP.join(node.data for node in data))
            values = (node.value for node in tree.find_all(nodes.Const))
            self.others += (value for value in values if isinstance(value, str))


def _pieces(html: str) -> Iterator[str]:
    yield from text_of(shown_html(html).replace("<", f"{_GAP}<")).split(_GAP)

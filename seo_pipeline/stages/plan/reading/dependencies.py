"""Joins desired pages to their parents and refs, and puts prerequisites first."""

from collections.abc import Iterator, Mapping

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.pages import page_name
from seo_pipeline.stages.plan.desired_page import DesiredPage

_VISITING = -2


def in_order(
    config: SiteConfig,
    templates: Mapping[str, PageTemplates],
    by_type: Mapping[str, Mapping[str, DesiredPage]],
) -> list[DesiredPage]:
    """List every page after those that it needs, whatever the order of the rows."""
    needed: dict[str, list[int]] = {}
    for name, page_type in config.types.items():
        refs = list(page_type.refs.items())
        in_url = templates[name].refs_in_url
        needed[name] = [n for n, (alias, ref) in enumerate(refs) if ref.wait or alias in in_url]
        for page in by_type[name].values():
            if page_type.parent and page.parent_key is not None:
                page.parent = by_type[page_type.parent.type].get(page.parent_key)
                if page.parent is None:
                    _block_missing(page, "parent", page_type.parent.type, page.parent_key)
            if page.ref_keys:
                pairs = list(zip(refs, page.ref_keys, strict=True))
                page.refs = tuple(by_type[ref.type].get(key or "") for (_, ref), key in pairs)
                for ((ref_name, ref), key), found in zip(pairs, page.refs, strict=True):
                    if key and not found and (ref.wait or ref_name in in_url):
                        _block_missing(page, f"refs.{ref_name}", ref.type, key)

    def needs(page: DesiredPage) -> Iterator[DesiredPage]:
        refs = (page.refs[index] for index in needed[page.type]) if page.refs else ()
        return filter(None, (page.parent, *refs))

    ordered = [by_type[name][key] for name in config.types for key in sorted(by_type[name])]
    for start in ordered:
        if start.rank == -1 and not start.refs and start.parent and start.parent.rank >= 0:
            start.rank = start.parent.rank + 1
        trail = [start] if start.rank == -1 else []
        while trail:  # depth first, with no recursion, as a chain may be as long as the table
            page = trail[-1]
            page.rank = _VISITING
            before = list(needs(page))
            if unranked := next((other for other in before if other.rank == -1), None):
                trail.append(unranked)
                continue
            for other in before:
                if other.rank == _VISITING:
                    _block_cycle(trail[trail.index(other) :])
            page.rank = 1 + max([-1, *(other.rank for other in before)])
            trail.pop()
    return sorted(ordered, key=lambda page: page.rank)


def _block_missing(page: DesiredPage, field: str, page_type: str, key: str) -> None:
    page.blocked = {**(page.blocked or {}), field: f"no row makes {page_name(page_type, key)}"}


def _block_cycle(cycle: list[DesiredPage]) -> None:
    names = [page.name for page in cycle[:20]] + ["..."] * (len(cycle) > 20)
    cause = f"these pages wait for each other in a cycle: {' -> '.join([*names, names[0]])}"
    for page in cycle:
        page.blocked = {"cycle": cause}

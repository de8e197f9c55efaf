"""Joining wanted pages to their parents and refs, and putting prerequisites first."""

from collections.abc import Iterator, Mapping

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.stages.plan.desired_page import DesiredPage

_VISITING = -2


def in_order(
    config: SiteConfig,
    templates: Mapping[str, PageTemplates],
    by_type: Mapping[str, Mapping[str, DesiredPage]],
) -> list[DesiredPage]:
    """Every page after those it needs. The order never depends on that of the rows."""
    needed: dict[str, list[int]] = {}
    for name, page_type in config.page_types.items():
        refs = list(page_type.refs.items())
        in_url = templates[name].refs_in_url
        needed[name] = [at for at, (called, ref) in enumerate(refs) if ref.wait or called in in_url]
        for wanted in by_type[name].values():
            if page_type.parent and wanted.parent_key is not None:
                wanted.parent = by_type[page_type.parent.type].get(wanted.parent_key)
                if wanted.parent is None:
                    _block_missing(wanted, "parent", page_type.parent.type, wanted.parent_key)
            if wanted.ref_keys:
                pairs = list(zip(refs, wanted.ref_keys, strict=True))
                wanted.refs = tuple(by_type[ref.type].get(key or "") for (_, ref), key in pairs)
                for ((ref_name, ref), key), found in zip(pairs, wanted.refs, strict=True):
                    if key and not found and (ref.wait or ref_name in in_url):
                        _block_missing(wanted, f"refs.{ref_name}", ref.type, key)

    def needs(wanted: DesiredPage) -> Iterator[DesiredPage]:
        refs = (wanted.refs[place] for place in needed[wanted.type]) if wanted.refs else ()
        return filter(None, (wanted.parent, *refs))

    ordered = [by_type[name][key] for name in config.page_types for key in sorted(by_type[name])]
    for start in ordered:
        trail = [start] if start.rank == -1 else []
        while trail:  # depth first, with no recursion, as a chain may be as long as the table
            wanted = trail[-1]
            wanted.rank = _VISITING
            before = list(needs(wanted))
            if unranked := next((other for other in before if other.rank == -1), None):
                trail.append(unranked)
                continue
            for other in before:
                if other.rank == _VISITING:
                    _block_cycle(trail[trail.index(other) :])
            wanted.rank = 1 + max([-1, *(other.rank for other in before)])
            trail.pop()
    return sorted(ordered, key=lambda wanted: wanted.rank)


def _block_missing(wanted: DesiredPage, field: str, page_type: str, key: str) -> None:
    wanted.blocked = {**(wanted.blocked or {}), field: f"no row makes {page_type}/{key}"}


def _block_cycle(cycle: list[DesiredPage]) -> None:
    names = [wanted.name for wanted in cycle[:20]] + ["..."] * (len(cycle) > 20)
    cause = f"these pages wait for each other in a cycle: {' -> '.join([*names, names[0]])}"
    for wanted in cycle:
        wanted.blocked = {"cycle": cause}

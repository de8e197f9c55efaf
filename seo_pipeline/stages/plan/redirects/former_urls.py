"""Keeps the URLs that pages once had leading wherever those pages do.

That holds even when the setting or the row that made one a redirect has gone.
"""

from collections import defaultdict
from collections.abc import Mapping

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import urls
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.files import SITE
from seo_pipeline.ledger.outputs.redirects import Redirect
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.known import Known
from seo_pipeline.stages.plan.redirects.graph import Graph
from seo_pipeline.stages.plan.redirects.row_paths import asked_path
from seo_pipeline.stages.plan.redirects.targets import Hop


def add_former_urls(
    graph: Graph,
    config: SiteConfig,
    templates: Mapping[str, PageTemplates],
    known: Known,
    homes: Mapping[str, str],
) -> None:
    """Add the URLs that pages and these home pages once had, and what `adopt` found."""
    former = defaultdict(set)
    for path, new in homes.items():
        graph.add_unless_taken(path, new, SITE)
    for path, page_id in known.former_urls:
        former[page_id].add(path)
    for old in known.redirects.values():
        if old.page_id == SITE:
            graph.add_unless_taken(old.path, _target_of(graph, config, old), SITE)
        elif old.page_id:
            former[old.page_id].add(old.path)
            hop = graph.by_id[old.page_id]
            if isinstance(hop, Hop) and hop.to is None and old.to_page_id != old.page_id:
                hop.to = _target_of(graph, config, old)
    gone = {n: hop for n, hop in graph.by_id.items() if isinstance(hop, Hop)}
    for page_id, hop in gone.items():
        page = known.by_id[page_id]
        if not page.removed:  # its aliases go where it does
            former[page_id].update(known.aliases.get(page_id, ()))
        if page.path and not graph.targets.page_at(page.path):
            graph.targets.old.setdefault(page.path, hop)
    _lead_to_parents(graph, config, known, gone)
    for page_id, paths in former.items():
        for path in paths:
            graph.add_unless_taken(path, graph.by_id[page_id], known.by_id[page_id])
    for path, page_id in known.moved_from():
        graph.targets.old.setdefault(path, graph.by_id[page_id])
    for hop, row in graph.rows.items():
        if not former.get(row.id) and (asked := asked_path(config, templates[row.type], row)):
            graph.add_unless_taken(asked, hop, None, is_line=True)
    _add_adopted(graph, known)


def _lead_to_parents(
    graph: Graph, config: SiteConfig, known: Known, gone: Mapping[int, Hop]
) -> None:
    for page_id, hop in gone.items():
        page = known.by_id[page_id]
        own = config.types.get(page.type)
        if hop in graph.rows or not (own and own.on_remove == "parent"):
            continue
        if isinstance(hop.to, Hop) and hop.to.to is None and hop.to not in graph.rows:
            hop.to = None  # what it led to has gone too
        seen = {page_id}
        while hop.to is None and (above := graph.by_id.get(page.parent_id)):
            if isinstance(above, DesiredPage) or above.to is not None:
                hop.to = above
            elif (page := known.by_id[page.parent_id]).id in seen:
                break
            seen.add(page.id)


def _add_adopted(graph: Graph, known: Known) -> None:
    for found in known.adoptions:
        page = graph.targets.by_name.get(found.page or "")
        if isinstance(page, DesiredPage):
            graph.add_unless_taken(found.path, page, page)
        elif page or found.to:
            graph.add_unless_taken(found.path, page or found.to, SITE)


def _target_of(graph: Graph, config: SiteConfig, old: Redirect) -> str | Hop | DesiredPage | None:
    if old.to_page_id:
        return graph.by_id[old.to_page_id]
    return urls.Address(config.base_url).url_of(old.to or "")

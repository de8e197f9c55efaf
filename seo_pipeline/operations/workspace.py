"""An open project: its sites, its ledger, and the names by which people point at pages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from seo_pipeline.config.project import Project, Site, load_project
from seo_pipeline.config.values import suggest
from seo_pipeline.content import urls
from seo_pipeline.domain.clock import SYSTEM_CLOCK, Clock
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.worker import Worker


@dataclass
class Workspace:
    project: Project
    ledger: Ledger
    sites: list[Site]
    """Those that were asked for."""
    folderless: list[Site] = field(default_factory=list)
    """Planned sites whose folders cannot be told, so that only their ledger can be used."""

    def worker(self, site: Site, run_id: str | None = None, by: str | None = None) -> Worker:
        return Worker(self.ledger, self.project, site, run_id, by)

    def planned_sites(self) -> list[Site]:
        planned = self.ledger.site_names()
        return [site for site in self.sites if site.config.name in planned]

    def find_page(self, text: str) -> tuple[Site, Page]:
        """The page named `type/key`, `site:type/key` or by a URL, even a former one."""
        found = []
        for site in self.planned_sites():
            with self.ledger.read(site.config.name) as tx:
                if page := _lookup(tx, text):
                    found.append((site, page))
        if not found:
            raise InputError(f"there is no page {text!r}; name one as type/key or by its URL")
        if len(found) > 1:
            options = " or ".join(f"{site.config.name}:{page.name}" for site, page in found)
            raise InputError(f"{text!r} could be {options}")
        return found[0]

    def find_pages(self, texts: Iterable[str]) -> dict[str, list[Page]]:
        """By site name."""
        by_site: dict[str, list[Page]] = {}
        for site, page in map(self.find_page, texts):
            by_site.setdefault(site.config.name, []).append(page)
        return by_site

    def find_partitions(self, keys: Iterable[str]) -> dict[str, list[int]]:
        """Ids by site name. A key may be in several sites."""
        known: dict[str, dict[str, int]] = {}
        for site in self.planned_sites():
            with self.ledger.read(site.config.name) as tx:
                for partition in pages.all_partitions(tx):
                    known.setdefault(partition.key, {})[site.config.name] = partition.id
        by_site: dict[str, list[int]] = {}
        for key in keys:
            if key not in known:
                raise InputError(f"there is no partition {key!r}; {suggest(key, known)}")
            for name, partition_id in known[key].items():
                by_site.setdefault(name, []).append(partition_id)
        return by_site


@contextmanager
def open_workspace(
    directory: Path | None,
    site: str | None = None,
    *,
    create: bool = False,
    clock: Clock = SYSTEM_CLOCK,
) -> Iterator[Workspace]:
    project = load_project(directory)
    sites = project.select(site)
    with Ledger.open(project, create=create, clock=clock) as ledger:
        yield Workspace(project, ledger, sites)


def _lookup(tx: Transaction, text: str) -> Page | None:
    if text.startswith(("/", "http://", "https://")):
        spellings = [urls.Address(tx.site.config.base_url).path_of(text)]
        if text.startswith("/"):
            spellings.append(unquote(text))
        for path in filter(None, spellings):
            with suppress(PageError):
                path = urls.clean_path(path)
                if page_id := pages.ids_at(tx, [path]).get(path):
                    return pages.by_id(tx, [page_id])[page_id]
        return None
    page_type, _, key = text.removeprefix(f"{tx.site.name}:").partition("/")
    return pages.by_key(tx, page_type, key) or pages.by_key(tx, page_type, unquote(key))

"""An open project: its sites, its ledger, and the names by which people point at pages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from seo_pipeline.config.project import Project, Site, load_project
from seo_pipeline.config.urls import TrailingSlash
from seo_pipeline.content import urls
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.domain.pages import Page, split_type
from seo_pipeline.domain.wording import suggest
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import redirects
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.locales.locale_status import why_no_page
from seo_pipeline.stages.worker import Worker

# The command line and the console pass these two on to operations, and never look inside.
__all__ = ["Transaction", "Worker", "Workspace", "open_workspace"]

T = TypeVar("T")
_STYLES: tuple[TrailingSlash, ...] = ("keep", True, False)


@dataclass
class Workspace:
    project: Project
    ledger: Ledger
    sites: list[Site]
    """These are the sites that were asked for."""
    folderless: list[Site] = field(default_factory=list)
    """These sites have a plan but no known folder, so only their ledger can be used."""

    @property
    def site_names(self) -> list[str]:
        return [site.config.name for site in self.sites]

    def worker(self, site: Site, run_id: str | None = None, by: str | None = None) -> Worker:
        return Worker(self.ledger, self.project, site, run_id, by)

    def planned_sites(self) -> list[Site]:
        planned = self.ledger.site_names()
        return [site for site in self.sites if site.config.name in planned]

    def workers(self, by: str | None = None, run_id: str | None = None) -> list[Worker]:
        return [self.worker(site, run_id, by) for site in self.planned_sites()]

    def select(self, pages: Sequence[str] | None, by: str) -> list[tuple[Worker, list[Page]]]:
        """Pair each site that has any of these pages with them. With none, list every site."""
        named = self.find_pages(pages or ())
        workers = (worker for worker in self.workers(by) if worker.site_name in named or not pages)
        return [(worker, named.get(worker.site_name, [])) for worker in workers]

    def read_each(self, report: Callable[[Transaction], T]) -> dict[str, T]:
        """Make a report of each planned site, each in one transaction."""
        reports = {}
        for worker in self.workers():
            with worker.read() as tx:
                reports[worker.site_name] = report(tx)
        return reports

    def read_page(self, text: str, report: Callable[[Transaction, Page], T]) -> T:
        site, page = self.find_page(text)
        with self.ledger.read(site) as tx:
            return report(tx, page)

    def load_errors(self) -> list[str]:
        return [str(error) for error in self.project.broken.values()]

    def find_page(self, text: str) -> tuple[str, Page]:
        """Return the site and page named `type/key`, `site:type/key` or by any of its URLs."""
        looked = self.read_each(lambda tx: lookup(tx, text))
        found = [(site, page) for site, page in looked.items() if page]
        if not found:
            raise no_such_page(text, self.read_each(lambda tx: why_not_found(tx, text)).values())
        if len(found) > 1:
            options = " or ".join(f"{site}:{page.name}" for site, page in found)
            raise InputError(f"{text!r} could be {options}")
        return found[0]

    def find_pages(self, texts: Iterable[str]) -> dict[str, list[Page]]:
        """Group the named pages by the name of their site."""
        by_site: dict[str, list[Page]] = {}
        for site, page in map(self.find_page, texts):
            by_site.setdefault(site, []).append(page)
        return by_site

    def require_type(self, name: str) -> None:
        """Raise `InputError` for a page type that no site has or had."""
        types = {declared: None for site in self.sites for declared in site.config.declared_types}
        if name and name not in types:
            stored = self.read_each(pages.stored_types).values()
            if not any(
                split_type(stored_type)[0] == name for of_site in stored for stored_type in of_site
            ):
                raise InputError(f"there is no page type {name!r}; {suggest(name, types)}")

    def find_locale(self, given: str | None) -> str | None:
        """Spell a locale's code as the sites do. Raises `InputError` if none of them has it."""
        if given is None:
            return None
        known = [code for site in self.sites for code in site.config.all_locales]
        stored = (code for codes in self.read_each(locale_choice.codes).values() for code in codes)
        return locale_choice.spelled(given, dict.fromkeys([*known, *stored]))

    def find_partitions(self, keys: Iterable[str]) -> dict[str, list[int]]:
        """Group the ids of these partitions by site. A key may be in several sites."""
        known: dict[str, dict[str, int]] = {}
        for site, partitions in self.read_each(pages.all_partitions).items():
            for partition in partitions:
                known.setdefault(partition.key, {})[site] = partition.id
        by_site: dict[str, list[int]] = {}
        for key in keys:
            if key not in known:
                raise InputError(f"there is no partition {key!r}; {suggest(key, known)}")
            for name, partition_id in known[key].items():
                by_site.setdefault(name, []).append(partition_id)
        return by_site


@contextmanager
def open_workspace(
    directory: Path | None, site: str | None = None, *, create: bool = False
) -> Iterator[Workspace]:
    project = load_project(directory)
    sites = project.select(site)
    with Ledger.open(project, create=create) as ledger:
        yield Workspace(project, ledger, sites)


def lookup(tx: Transaction, text: str) -> Page | None:
    """Return the site's page that has exactly this name or URL."""
    if text.startswith(("/", "http://", "https://")):
        spellings = [urls.Address(tx.site.config.base_url).path_of(text)]
        if text.startswith("/"):
            spellings.append(unquote(text))
        for spelled, style in product(filter(None, spellings), _STYLES):
            with suppress(PageError):
                path = urls.clean_path(spelled, style)
                page_id = pages.ids_at(tx, [path]).get(path) or redirects.page_at(tx, path)
                if page_id:
                    return pages.by_id(tx, [page_id])[page_id]
        return None
    return next(
        filter(None, (pages.by_name(tx, name) for name in names_in(tx.site.name, text))), None
    )


def names_in(site: str, text: str) -> list[str]:
    """Return a page's name without its site's, as it was typed and percent-decoded."""
    name = text.removeprefix(f"{site}:")
    names = dict.fromkeys((name, unquote(name)))
    return [spelling for spelling in names if "\0" not in spelling]  # PostgreSQL's text has none


def why_not_found(tx: Transaction, text: str) -> str | None:
    return next(filter(None, (why_no_page(tx, n) for n in names_in(tx.site.name, text))), None)


def no_such_page(text: str, reasons: Iterable[str | None]) -> InputError:
    otherwise = f"there is no page {text!r}; name one as type/key or by its URL"
    return InputError(next(filter(None, reasons), otherwise))

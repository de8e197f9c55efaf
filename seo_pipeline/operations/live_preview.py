"""A site as its files are now, for `dev` and `render`. It changes no ledger and calls no model."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict
from urllib.parse import unquote

from seo_pipeline.config.project import Project, Site, load_project, load_site
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content import urls
from seo_pipeline.content.checks.own import folders_of
from seo_pipeline.content.renderers.alternates import home_links
from seo_pipeline.content.static_files import name_at, read_planned
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.faults import in_a_line
from seo_pipeline.domain.pages import page_name
from seo_pipeline.ledger.catalog.pages import readings_in
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.operations import faults
from seo_pipeline.operations.file_watch import source_stats, stats_of
from seo_pipeline.operations.locales.locale_status import no_page, translation_named
from seo_pipeline.operations.workspace import names_in, no_such_page
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan.diff import compare
from seo_pipeline.stages.plan.inputs import take_snapshot
from seo_pipeline.stages.preview.pages import Previewed, preview_page
from seo_pipeline.stages.preview.planned_site import PlannedSite
from seo_pipeline.stages.preview.surroundings import top_level
from seo_pipeline.stages.publish.compute import renderer_of


@dataclass
class Shown:
    path: str
    body: bytes
    page: str | None = None
    findings: list[Finding] = field(default_factory=list)


class RenderReport(TypedDict):
    page: str | None
    path: str
    html: str
    findings: list[dict[str, str]]


class LivePreview:
    """Its methods raise `InputError` while the site is broken, and `PageError` for a bad page."""

    def __init__(self, project: Project, site: Site) -> None:
        self._project, self.site = project, site
        self._files: list[str] = []
        self._stats = self._planned_for = self._sources = ""
        self._snapshot: Snapshot | InputError = InputError("not read yet")
        self._planned: PlannedSite | None = None
        self._plan_error: InputError | None = None

    @property
    def address(self) -> urls.Address:
        return urls.Address(self.site.config.base_url)

    def version(self) -> str:
        """Look at the files, and return a text that changes whenever one of them has."""
        stats = stats_of(self.site, self._files)
        # The file that would mend a broken site may be one that is not on the list.
        if stats != self._stats or isinstance(self._snapshot, InputError):
            try:
                self.site = load_site(self.site.directory)
                self._snapshot = take_snapshot(self._project, self.site)
                self._files = sorted(self._snapshot.files)
            except InputError as error:
                self._snapshot = error
            self._stats = stats
        read = self._snapshot
        return digest_of(
            [read.digest if isinstance(read, Snapshot) else str(read), source_stats(self.site)]
        )

    def planned(self) -> PlannedSite:
        version = self.version()
        if isinstance(self._snapshot, InputError):
            raise self._snapshot.with_traceback(None)
        if version != self._planned_for:
            try:
                self._plan(self._snapshot)
                self._plan_error = None
            except InputError as error:
                self._plan_error = error
            self._planned_for = version
        if self._plan_error:
            raise self._plan_error.with_traceback(None)
        assert self._planned
        return self._planned

    def _plan(self, snapshot: Snapshot) -> None:
        sources = source_stats(self.site)
        kept = self._planned if sources == self._sources else None
        if kept and kept.take_templates(self.site, snapshot):
            return
        self.close()
        ledger = Ledger.open(self._project, create=False)
        try:
            self._planned, self._sources = PlannedSite(ledger, self.site, snapshot), sources
        except BaseException:
            ledger.close()
            raise

    def close(self) -> None:
        if self._planned:
            self._planned.ledger.close()
        self._planned = None

    def at(self, path: str) -> Shown | None:
        """Return what a path within the site would hold, if anything."""
        site = self.planned()
        snapshot, renderer = site.snapshot, renderer_of(site.snapshot, "html")
        if asset := dict(renderer.assets()).get(path):
            return Shown(path, asset)
        if name := name_at(path, snapshot.static):
            body = read_planned(snapshot.config, self.site.directory, name, snapshot.static[name])
            return None if body is None else Shown(path, body)
        hubs = [path]
        if urls.is_list_path(path):
            stem = urls.hub_stem(path)
            hubs = [f"{stem}/", stem, *(hub for hub in site.by_path if urls.hub_stem(hub) == stem)]
        page = next((site.by_path[hub] for hub in hubs if hub in site.by_path), None)
        if page:
            made = preview_page(site, page, folders_of(self.site, self._project.directory), path)
        elif locale := next(filter(None, map(snapshot.config.home_paths.get, hubs)), None):
            links = top_level(site, locale), home_links(snapshot.config)
            made = Previewed(dict(renderer.in_locale(locale).home(*links)).get(path))
        elif locale := snapshot.config.not_found_paths.get(path):
            made = Previewed(dict(renderer.in_locale(locale).not_found())[path])
        else:
            return None
        if path == "/":  # a row that makes no page has no other place to be shown
            causes, notices = map(in_a_line, faults.of_plan(site.summary)), site.summary.notices
            made.findings += [Finding("row", "source", "note", text) for text in causes]
            made.findings += [Finding("notice", "source", "note", text) for text in notices]
        body = made.body
        return (
            None if body is None else Shown(path, body, page.name if page else None, made.findings)
        )

    def not_found(self, path: str) -> Shown | None:
        """Return the 404 page in the language of a path that holds nothing."""
        pages = reversed(self.planned().snapshot.config.not_found_paths.items())
        return next((self.at(at) for at, locale in pages if locale.holds(path)), None)

    def find(self, text: str) -> Shown | None:
        """Return the page named `type/key`, `site:type/key` or by its URL."""
        if text.startswith(("/", "http://", "https://")):
            spellings = [self.address.path_of(text), *[unquote(text)] * text.startswith("/")]
            paths = [form for path in spellings if path for form in (path, urls.respelled(path))]
            return next(filter(None, map(self.at, paths)), None)
        site, config = self.planned(), self.site.config
        names = (
            page_name(*reading)
            for name in names_in(config.name, text)
            for reading in readings_in(config, name)
        )
        if not (page := next(filter(None, map(site.by_name.get, names)), None)):
            return None
        made = preview_page(site, page, folders_of(self.site, self._project.directory))
        return Shown(page.path or "", made.body or b"", page.name, made.findings)

    def why_not_found(self, text: str) -> str | None:
        """Say why a row has no page in the locale that was asked for, if that is the trouble."""
        config = self.site.config
        named = [translation_named(config, name) for name in names_in(config.name, text)]
        if not any(named):
            return None
        site = self.planned()
        left_out = compare(site.ledger, self.site, site.snapshot, Downloads()).untranslated
        causes = {(page.type, page.key): page.untranslated for page in left_out}
        reasons = (no_page(config, *reading, causes.get(reading)) for reading in named if reading)
        return next(filter(None, reasons), None)


def open_preview(directory: Path | None, name: str | None) -> LivePreview:
    project = load_project(directory)
    sites = project.select(name)
    if len(sites) > 1:
        raise InputError(
            f"name one site with --site: {', '.join(project.sites)}", project.directory
        )
    return LivePreview(project, sites[0])


def render(directory: Path | None, name: str | None, text: str) -> RenderReport:
    project = load_project(directory)
    sites, found, reasons = project.select(name), {}, []
    for site in [s for s in sites if text.startswith(f"{s.config.name}:")] or sites:
        with closing(LivePreview(project, site)) as preview:
            if shown := preview.find(text):
                found[site.config.name] = shown
            else:
                reasons.append(preview.why_not_found(text))
    if not found:
        raise no_such_page(text, reasons)
    if len(found) > 1:
        raise InputError(f"{text!r} is a page of {' and '.join(found)}; choose with --site")
    (shown,) = found.values()
    findings = [finding._asdict() for finding in shown.findings]
    html = shown.body.decode(errors="replace")
    return {"page": shown.page, "path": shown.path, "html": html, "findings": findings}

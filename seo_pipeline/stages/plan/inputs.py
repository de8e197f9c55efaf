"""All that a plan reads: a site's settings, templates and tables, and their fingerprint."""

from collections import defaultdict
from collections.abc import Mapping

import orjson

from seo_pipeline.config.destinations import CustomSettings
from seo_pipeline.config.extensions import allow_imports_from
from seo_pipeline.config.project import Project, Site
from seo_pipeline.config.query_lines import line_in_query
from seo_pipeline.config.site import REDIRECTS, SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.config.sources import Source
from seo_pipeline.config.tables import source_name
from seo_pipeline.content.checks.own import import_own_checks
from seo_pipeline.content.static_files import list_static
from seo_pipeline.content.templates.reads.columns import column_names
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.domain.digests import digest, digest_of
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest
from seo_pipeline.sources import Downloads, Names, Table, open_table, source_version
from seo_pipeline.stages.plan.reading.translations import translation_columns
from seo_pipeline.stages.plan.redirects.table import COLUMNS


class Tables(dict[str, Table]):
    """The table of each of a site's readers."""

    def __init__(self, tables: Mapping[str, Table], opened: Mapping[Source, Table]) -> None:
        super().__init__(tables)
        self._opened = opened

    @property
    def extents(self) -> dict[str, tuple[int, bool]]:
        """The extent of each text file behind them."""
        return {source.label: own.extent for source, own in self._opened.items() if own.extent}

    @property
    def notices(self) -> list[str]:
        """What their readers had to say, once each. A reader may add more as it reads the rows."""
        said = (f"{own.name}: {text}" for own in self._opened.values() for text in own.notices)
        return list(dict.fromkeys(said))


def take_snapshot(project: Project, site: Site) -> Snapshot:
    files = collect_templates(site, project.directory)
    import_own_checks(site, project.directory)
    if isinstance(site.config.destination, CustomSettings):  # perhaps new since the project loaded
        allow_imports_from(site.directory, project.directory)
    if site.config.static and capabilities_of(site.config).by_identity:
        cause = "static: this destination holds posts, not files; put them in its theme or media"
        raise site.error(cause, "static")
    static = list_static(site)
    config = site.config.model_dump(mode="json")
    # Not sorted: the order of page types and of structured data shows in the pages.
    content_digest = digest(orjson.dumps([config, sorted(files.items()), static]))
    return Snapshot(content_digest, site.config, files, static)


def source_versions(
    site: Site, downloads: Downloads | None = None, assumed: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return the version of each source and page type. Sources that are `assumed` are not read."""
    assumed, sources = assumed or {}, site.config.sources
    wanted = dict.fromkeys(sources[name] for name in sources if name not in assumed)
    read = {source: source_version(source, site.directory, downloads) for source in wanted}
    found = {name: assumed[name] if name in assumed else read[sources[name]] for name in sources}
    return found | {name: _version(site.config, name, found) for name in site.config.readers}


def versions_read(config: SiteConfig, tables: Mapping[str, Table]) -> dict[str, str]:
    """Return what `source_versions` gives for the very data that `open_tables` read."""
    found: dict[str, str] = {}
    for name, source in config.readers.items():
        table = tables[name]
        if source.query and source.reads_tables:
            found |= {source_name(part): version for part, version in table.parts.items()}
        else:
            found |= dict.fromkeys(config.sources_of(name), table.version)
    return found | {name: _version(config, name, found) for name in config.readers}


def _version(config: SiteConfig, type_name: str, found: Mapping[str, str]) -> str:
    """A query's rows follow from its tables, so it need not be run to see that they stand."""
    own = [found[name] for name in config.sources_of(type_name)]
    return own[0] if len(own) == 1 else digest_of(own)


def fingerprint(snapshot: Snapshot, versions: dict[str, str]) -> str:
    """Return a digest that is equal for two plans only if they read the very same input."""
    return digest_of([snapshot.digest, versions])


def open_tables(site: Site, snapshot: Snapshot, downloads: Downloads) -> Tables:
    """Open each page type's table. Each source is read once, and each query is run once."""
    config, names = site.config, _names(site.config, snapshot)
    queried = {own.source for own in config.tables.values()}
    opened = {
        source: open_table(
            source,
            site.directory,
            names[source],
            config.language,
            downloads,
            deferred=source not in queried,
        )
        for source in dict.fromkeys(config.sources.values())
    }
    downloads.release()
    named = {
        name: opened[own.source] for name, own in config.tables.items() if own.source in opened
    }
    for name, table in named.items():
        if source_name(name) in config.sources:
            _check_columns(site, name, table)
    origins = _origins(config)
    if queries := {name: source for name, source in origins.items() if source.reads_tables}:
        opened |= _run_queries(site, queries, named, names)
    return Tables({name: opened[source] for name, source in origins.items()}, opened)


def can_reuse_tables(site: Site, snapshot: Snapshot, tables: Mapping[str, Table]) -> bool:
    """Say whether tables that were opened for other templates serve these. Nothing is read."""
    names, origins = _names(site.config, snapshot), _origins(site.config)
    return all(tables[name].is_spelled_as(names[source]) for name, source in origins.items())


def _origins(config: SiteConfig) -> dict[str, Source]:
    """Return each page type's source, or that of the table that it names."""
    sources = config.readers
    return {name: config.tables[s.table].source if s.table else s for name, s in sources.items()}


def _names(config: SiteConfig, snapshot: Snapshot) -> dict[Source, Names]:
    """Return what the site calls the columns of each source and query."""
    by_type, possible = column_names(config, snapshot.files)
    for name in config.page_types:
        by_type[name] |= {column for *_, column in translation_columns(config, name)}
    by_type[REDIRECTS] = frozenset(COLUMNS)
    certain: dict[Source, set[str]] = defaultdict(set)
    for name, origin in _origins(config).items():
        # Most of a query's columns are its tables' own, so they help to find those headers.
        for source in (origin, *config.sources_of(name).values()):
            certain[source] |= by_type[name]
    for table in config.tables.values():
        certain[table.source] |= table.columns.keys()
    return {source: Names(frozenset(own), possible) for source, own in certain.items()}


def _check_columns(site: Site, name: str, table: Table) -> None:
    settings = site.config.tables[name]
    for column in settings.columns:
        if column not in table.columns:
            cause = f"{settings.label} has no column {column!r}; {suggest(column, table.columns)}"
            raise site.error(f"columns: {cause}", "tables", name, "columns", column)


def _run_queries(
    site: Site,
    queries: Mapping[str, Source],
    tables: Mapping[str, Table],
    names: Mapping[Source, Names],
) -> dict[Source, Table]:
    # Imported here, so that a site with no query does not wait for DuckDB.
    from seo_pipeline.sources.sql.queries import Queries
    from seo_pipeline.sources.sql.query_text import QueryError

    engine, results = Queries(site.config.tables, tables), dict[Source, Table]()
    for name, source in queries.items():
        if source not in results:
            try:
                results[source] = result = engine.run(source, names[source])
            except QueryError as error:
                if name == REDIRECTS:
                    raise site.error(f"redirects: {error.cause}", "redirects", "query") from None
                line = line_in_query(site, name, error.position)
                cause = f"page_types.{name}.source.query: {error.cause}"
                raise InputError(cause, site.file, line) from None
            versions = {source_name(part): version for part, version in result.parts.items()}
            result.version = _version(site.config, name, versions)
    return results

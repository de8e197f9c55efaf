"""Writes the messages of a site's templates into each locale's `.po` file."""

import os
from collections import defaultdict
from pathlib import Path
from typing import TypedDict

from seo_pipeline.config.project import Project, Site
from seo_pipeline.content import site_messages
from seo_pipeline.content.locales import po_file
from seo_pipeline.content.locales.catalog_files import FOLDER, code_of, find_catalogs, is_catalog
from seo_pipeline.content.locales.catalogs import catalog_of
from seo_pipeline.content.locales.merging import merged
from seo_pipeline.content.locales.translations import Translations
from seo_pipeline.content.renderers.labels import label_messages
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.domain.atomic_files import replace_text
from seo_pipeline.domain.errors import InputError


class CatalogReport(TypedDict):
    file: str
    changed: bool
    translated: int
    missing: int
    obsolete: int


class Extracted(TypedDict):
    locales: dict[str, CatalogReport]
    computed: list[str]
    """The places whose message is only known at run time, and so cannot be extracted."""


def extract(project: Project, sites: list[Site]) -> dict[str, Extracted]:
    """Nothing is written while any of these sites has a broken template or catalog."""
    read = [(site, collect_templates(site, project.directory)) for site in sites]
    return {site.config.name: _extract(site, files) for site, files in read}


def _extract(site: Site, files: dict[str, str]) -> Extracted:
    config = site.config
    references: dict[po_file.Key, list[str]] = defaultdict(list)
    computed: list[str] = []
    for use in site_messages.uses(config, files):
        (references[use.message.key] if use.message else computed).append(_place(site, use))
    labels = {message.key for message in label_messages(config).values()}
    locales = {code.lower(): locale for code, locale in config.all_locales.items()}
    paths = {code.lower(): site.directory / FOLDER / f"{code}.po" for code in config.locales}
    paths |= find_catalogs(site)
    old = {code_of(name): text for name, text in files.items() if is_catalog(name)}
    needed = {code: site_messages.messages_for(config, files, locales.get(code)) for code in paths}
    new = {
        code: merged(
            catalog_of(old.get(code, ""), code),
            needed[code],
            references,
            may_be_used=lambda key: bool(computed) or key in labels,
        )
        for code in paths
    }
    texts = {f"{FOLDER}/{code}.po": po_file.write(catalog) for code, catalog in new.items()}
    # These read the new texts, so one that we could not read back is never saved.
    translations = {code: Translations(texts, code) for code in paths}
    reports: dict[str, CatalogReport] = {}
    for code, path in paths.items():
        translated = sum(map(translations[code].has, needed[code]))
        reports[locales[code].language if code in locales else path.stem] = {
            "file": f"{FOLDER}/{path.name}",
            "changed": _save(path, texts[f"{FOLDER}/{code}.po"]),
            "translated": translated,
            "missing": len(needed[code]) - translated,
            "obsolete": sum(entry.is_obsolete for entry in new[code].entries),
        }
    return {"locales": reports, "computed": list(dict.fromkeys(computed))}


def _place(site: Site, use: site_messages.Use) -> str:
    name, line = use.template or site.file.name, use.line or site.line_of(*use.keys)
    name = f"\u2068{name}\u2069" if " " in name else name  # as gettext encloses such a name
    return f"{name}:{line}" if line else name


def _save(path: Path, text: str) -> bool:
    """Write through a symbolic link, and tell whether the file changed."""
    real = Path(os.path.realpath(path))
    try:
        real.parent.mkdir(exist_ok=True)
        return replace_text(real, text)
    except OSError as error:
        raise InputError(f"the file cannot be written: {error.strerror}", path) from None

"""The site as it would be with another prompt, and the pages to try it on."""

import heapq
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.config.project import Project, Site
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import split_type
from seo_pipeline.domain.wording import suggest
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.inputs import take_snapshot
from seo_pipeline.stages.preview.planned_site import PlannedSite


class Candidate(NamedTuple):
    section: str
    file: Path


class Sample(NamedTuple):
    key: str
    path: str
    payload: bytes
    absent_refs: list[str]


@dataclass
class Variant:
    candidate: Candidate | None
    """This is None for the site as it is."""
    snapshot: Snapshot
    samples: list[Sample]
    page_count: int


def variants(
    ledger: Ledger,
    project: Project,
    site: Site,
    type_name: str,
    candidates: Sequence[Candidate],
    size: int,
) -> list[Variant]:
    """The first is the site as it is. Each has its own plan, as a prompt may read more facts."""
    declared, locale = split_type(type_name)
    sites = {None: site} | {one: _with_prompt(site, declared, one) for one in candidates}
    snapshots = {candidate: take_snapshot(project, own) for candidate, own in sites.items()}
    found: list[Variant] = []
    keys: list[str] = []
    for candidate, snapshot in snapshots.items():
        if any(snapshot == earlier.snapshot for earlier in found):
            continue
        planned = PlannedSite(ledger, sites[candidate], snapshot)
        of_type = (page for page in planned.by_name.values() if page.type == type_name)
        usable = {p.key: p for p in of_type if p.path and not (p.errors or p.blocked)}
        keys = keys or _spread(list(usable.values()), size)
        if not keys or not usable.keys() >= set(keys):
            lack = f"no row is translated into {locale}" if locale else "its source has no rows"
            why = "; ".join(planned.summary.problems[:3]) or lack
            raise InputError(f"there is no page of the type {declared} to try: {why}")
        pages = (usable[key] for key in keys)
        facts = planned.facts
        samples = [
            Sample(p.key, p.path or "", facts.payload_of(p), planned.absent_refs(p)) for p in pages
        ]
        found.append(Variant(candidate, snapshot, samples, len(usable)))
    return found


def _spread(pages: Sequence[DesiredPage], size: int) -> list[str]:
    """Pick pages by lot, and the emptiest and the fullest, where prompts go wrong first.

    The lot is by key, so a later trial, or a larger one, finds these pages' replies stored.
    """

    def lot(page: DesiredPage) -> str:
        return digest(page.key.encode())

    def fullness(page: DesiredPage) -> tuple[int, int]:
        return -page.first_row.count(b":null"), len(page.first_row)

    drawn = heapq.nsmallest(size, pages, key=lot)
    extremes = [pick(pages, key=fullness) for pick in (min, max)] if pages else []
    return list(dict.fromkeys(page.key for page in (*drawn[:1], *extremes, *drawn)))[:size]


def _with_prompt(site: Site, type_name: str, candidate: Candidate) -> Site:
    page_type = site.config.page_types[type_name]
    if candidate.section not in page_type.sections:
        hint = suggest(candidate.section, page_type.sections)
        raise InputError(f"--prompt: {type_name} has no section {candidate.section!r}; {hint}")
    file = next(filter(Path.is_file, (candidate.file, site.directory / candidate.file)), None)
    if file is None:
        raise InputError(f"--prompt: {candidate.file} is not a file")
    name = Path(os.path.relpath(file.resolve(), site.directory.resolve())).as_posix()
    settings = site.config.model_dump(mode="json")
    settings["page_types"][type_name]["sections"][candidate.section]["prompt"] = name
    return replace(site, config=type(site.config).model_validate(settings))

"""Runs the checks that need no ledger. All that goes in and comes out can be pickled."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from seo_pipeline.config.extensions import Folders
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content import payload
from seo_pipeline.content.checks import structure_findings
from seo_pipeline.content.checks.authorship import Written, remaining_text
from seo_pipeline.content.checks.own import CheckedPage, OwnCheckError, own_findings
from seo_pipeline.content.checks.quality import QualityChecks
from seo_pipeline.content.checks.signatures import Signature, sign
from seo_pipeline.content.checks.words import shown_html, text_of
from seo_pipeline.content.replies import Parts
from seo_pipeline.domain.content import Content, Finding, Revision
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.pages import page_name, split_type
from seo_pipeline.stages.validate.judging import Judging

log = logging.getLogger(__name__)


class Subject(NamedTuple):
    type: str
    key: str
    path: str
    revision: Revision
    payload: bytes
    edit: Edit | None = None
    """This is the edit that the revision was drafted with."""


@dataclass(slots=True)
class Examined:
    findings: list[Finding] = field(default_factory=list)
    links: set[str] = field(default_factory=set)
    """The page links to these paths within the site. Only the ledger knows which are broken."""
    signature: Signature | None = None
    """This is None for a page that is out of search, and so nobody's twin."""
    shingles: list[bytes] = field(default_factory=list)
    failure: Failure | None = None
    judging: Judging | None = None
    """This is set for a page whose claims a model has yet to judge."""


def examine(snapshot: Snapshot, folders: Folders, subjects: Sequence[Subject]) -> list[Examined]:
    """Return a result for each subject. `folders` are where the user's own checks may be."""
    results = []
    to_sign: dict[str, list[tuple[Examined, tuple[Content, list[bytes]]]]] = defaultdict(list)
    for subject in subjects:
        try:
            checks = checks_of(snapshot, subject.type)
            page = _ParsedPage(snapshot, subject, checks)
            links = checks.links(page.content, page.shown)
            result = Examined(page.findings(folders), links)
            # A page that fails anyway is not worth paying for.
            if page.written and not fails(result.findings):
                parts = page.content.sections or {}
                result.judging = judging_of(snapshot, subject.type, parts, page.facts, subject.edit)
            if not (page.content.noindex or page.content.canonical):
                if checks.settings.near_duplicate.on:
                    result.shingles = page.shingles
                to_sign[subject.type].append((result, (page.content, result.shingles)))
        except Exception as error:
            log.warning(
                "%s could not be checked", page_name(subject.type, subject.key), exc_info=error
            )
            kind = "" if isinstance(error, OwnCheckError) else f"{type(error).__name__}: "
            errors = {"validate": f"{kind}{error}"}
            result = Examined(failure=Failure(FailureClass.TRANSIENT, errors))
        results.append(result)
    for type_name, unsigned in to_sign.items():
        checks, pages = checks_of(snapshot, type_name), [page for _, page in unsigned]
        signatures = sign(snapshot.config.name, checks.locale, checks.settings, pages)
        for (result, _), signature in zip(unsigned, signatures, strict=True):
            result.signature = signature
    return results


def judging_of(
    snapshot: Snapshot,
    page_type: str,
    parts: Parts,
    context: payload.Context,
    edit: Edit | None = None,
) -> Judging | None:
    checks = checks_of(snapshot, page_type).of_model_text
    questions = checks.questions(checks.written(parts, edit), context)
    return Judging(snapshot.config, page_type, questions) if questions else None


def fails(findings: Sequence[Finding]) -> bool:
    return any(finding.severity == "fail" for finding in findings)


@lru_cache(maxsize=64)
def checks_of(snapshot: Snapshot, page_type: str) -> QualityChecks:
    return QualityChecks(snapshot.config, page_type, snapshot.files)


class _ParsedPage:
    """Parses a page once for all of the checks."""

    def __init__(self, snapshot: Snapshot, subject: Subject, checks: QualityChecks) -> None:
        self._config, self._checks = snapshot.config, checks
        self.subject = subject
        self.content = subject.revision.content
        self.shown = shown_html(self.content.body)
        self.text = text_of(self.shown)
        self.words, self.shingles = checks.passages.split(self.text)
        self.written: list[Written] = []
        if self.content.sections or (subject.edit and subject.edit.sources):
            self.written = checks.of_model_text.written(self.content.sections or {}, subject.edit)

    @cached_property
    def facts(self) -> payload.Context:
        return payload.decode(self.subject.payload, self._config, self.subject.type)

    def findings(self, folders: Folders) -> list[Finding]:
        checks = self._checks
        findings = structure_findings(self.content, self.subject.payload.decode, self.shown)
        findings += checks.findings(
            self.content, self.shown, self.words, lambda: self.facts, self.written
        )
        if checks.untranslated:
            findings += checks.untranslated.findings(self.words, self.subject.payload, self.written)
        for name, check in checks.own.items():
            findings += own_findings(name, check, folders, self.for_own_checks)
        return findings

    @cached_property
    def for_own_checks(self) -> CheckedPage:
        subject, content = self.subject, self.content
        return CheckedPage(
            type=split_type(subject.type)[0],
            key=subject.key,
            url=subject.path,
            title=content.title,
            description=content.description,
            html=content.body,
            text=" ".join(self.text.split()),
            row=self.facts["row"],
            sections=remaining_text(self.written),
            locale=self._checks.locale.language,
        )

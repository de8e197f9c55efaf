"""`try`: what each of several prompts writes for a few pages, what is found, and what it costs."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypedDict

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.project import Site
from seo_pipeline.config.sections import MARKDOWN
from seo_pipeline.content.checks.own import folders_of
from seo_pipeline.content.payload import own_row
from seo_pipeline.content.replies import kind_of
from seo_pipeline.content.templates.filters.facts import facts
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import page_name
from seo_pipeline.domain.wording import suggest
from seo_pipeline.ledger.catalog import sections
from seo_pipeline.ledger.catalog.sections import Stored
from seo_pipeline.llm.limiter.calls import SectionRequest
from seo_pipeline.llm.protocol import BYTES_PER_TOKEN
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.plan.site_identity import as_the_ledger_names_it
from seo_pipeline.stages.trial.buyer import TrialWorker, buying
from seo_pipeline.stages.trial.drafts import Trial, TrialDraft
from seo_pipeline.stages.trial.variants import Candidate, Variant, variants

__all__ = ["Candidate", "Part", "TrialReport", "TriedPage", "try_prompts"]

CURRENT = "current"


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int
    cost: float
    """This is at the model's prices for tokens that are not cached."""
    retries: int
    """This counts the flawed replies that this trial paid for first. Their tokens are included."""
    estimated: bool
    """This is true if a reply was stored before its tokens were kept."""


class Part(TypedDict):
    name: str
    text: str
    markdown: bool


class TriedSection(Usage):
    key: str | None
    """This is equal for two sections that were asked alike. It is None if one was not asked."""
    prompt: str | None
    parts: list[Part]


class TriedPage(Usage):
    """Its usage includes the judge's."""

    page: str
    path: str
    facts: str
    outcome: str
    """This is `passes`, `review` or `fails`, by the checks that one page can answer alone."""
    sections: dict[str, TriedSection]
    findings: list[dict[str, str]]
    errors: dict[str, str]


class TriedPrompt(Usage):
    name: str
    section: str | None
    file: str | None
    outcomes: dict[str, int]
    findings: dict[str, int]
    projected_cost: float | None
    """This is for all of the type's pages. It is None if no page was written whole."""
    pages: list[TriedPage]


class TrialReport(TypedDict):
    site: str
    type: str
    locale: str
    language: str
    pages_of_type: int
    has_prices: bool
    calls: int
    spent: float
    """This and `calls` are of this trial alone, without the replies that were stored."""
    prompts: list[TriedPrompt]


def try_prompts(
    workspace: Workspace,
    type_name: str,
    candidates: Sequence[Candidate],
    rows: int,
    announce: Callable[[int], None] = lambda calls: None,
    locale: str | None = None,
) -> TrialReport:
    ledger, project, chosen = workspace.ledger, workspace.project, _site_of(workspace, type_name)
    site = as_the_ledger_names_it(ledger, project, chosen)
    language = _locale_of(site, type_name, locale)
    in_locale = language.type_of(type_name)
    tried = variants(ledger, project, site, in_locale, candidates, rows)
    trial = Trial(ledger, in_locale, tried)
    with buying(TrialWorker(ledger, project, site, snapshot=tried[0].snapshot), announce) as buyer:
        trial.write(buyer)
        trial.check(buyer, folders_of(site, project.directory))
    paid = sum(buyer.paid.values(), Counter[str]())
    prices = (model.price_per_million_tokens for model in site.config.models.values())
    with ledger.read() as tx:  # a run may have bought some of them meanwhile
        stored = trial.stored.found | sections.load(tx, buyer.results)
    describer = _Describer(in_locale, trial.drafts, stored, buyer.paid)
    return {
        "site": chosen.config.name,
        "type": type_name,
        "locale": language.language,
        "language": language.language,
        "pages_of_type": tried[0].page_count,
        "has_prices": any(price.input or price.output for price in prices),
        "calls": paid["calls"],
        "spent": round(paid["cost"], 8),
        "prompts": [describer.prompt(variant) for variant in tried],
    }


def _site_of(workspace: Workspace, type_name: str) -> Site:
    sites = [site for site in workspace.sites if type_name in site.config.page_types]
    if not sites:
        known = [name for site in workspace.sites for name in site.config.page_types]
        raise InputError(f"there is no page type {type_name!r}; {suggest(type_name, known)}")
    if sites[1:]:
        names = " and ".join(site.config.name for site in sites)
        raise InputError(f"{type_name} is a page type of {names}; choose with --site")
    if not sites[0].config.page_types[type_name].sections:
        raise sites[0].error(f"{type_name} has no `sections` to try", "page_types", type_name)
    return sites[0]


def _locale_of(site: Site, type_name: str, given: str | None) -> Locale:
    """By default it is the first that the type has pages in."""
    locales, own = site.config.all_locales, site.config.page_types[type_name]
    usable = list(filter(own.is_in, locales))
    code = usable[0] if given is None else locale_choice.spelled(given, locales)
    if code not in usable:
        raise InputError(f"{type_name} has no pages in {code}; choose from {', '.join(usable)}")
    return locales[code]


@dataclass
class _Describer:
    _type_name: str
    _drafts: Sequence[TrialDraft]
    _stored: Mapping[str, Stored]
    _paid: Mapping[str, Counter[str]]

    def prompt(self, variant: Variant) -> TriedPrompt:
        pages = [self._page(draft) for draft in self._drafts if draft.variant is variant]
        whole = [page["cost"] for page in pages if not page["errors"]]
        section, file = map(str, variant.candidate) if variant.candidate else (None, None)
        checks = ({finding["check"] for finding in page["findings"]} for page in pages)
        return {
            "name": f"{section}={file}" if section else CURRENT,
            "section": section,
            "file": file,
            "outcomes": dict(Counter(page["outcome"] for page in pages)),
            "findings": dict(Counter(check for names in checks for check in sorted(names))),
            **_total(pages),
            "projected_cost": round(fmean(whole) * variant.page_count, 6) if whole else None,
            "pages": pages,
        }

    def _page(self, draft: TrialDraft) -> TriedPage:
        page_type = draft.variant.snapshot.config.types[self._type_name]
        tried = {name: self._section(draft, name) for name in page_type.sections}
        questions = draft.judging.requests.values() if draft.judging else ()
        severities = {finding.severity for finding in draft.findings}
        is_held = "review" in severities and page_type.review != "none"
        outcome = (
            "fails" if draft.errors or "fail" in severities else "review" if is_held else "passes"
        )
        return {
            "page": page_name(self._type_name, draft.sample.key),
            "path": draft.sample.path,
            "facts": facts(own_row(draft.sample.payload, page_type)),
            "outcome": outcome,
            **_total([*tried.values(), *(self._usage(draft, asked) for asked in questions)]),
            "sections": tried,
            "findings": [finding._asdict() for finding in draft.findings],
            "errors": draft.errors,
        }

    def _section(self, draft: TrialDraft, name: str) -> TriedSection:
        chain = draft.page.sections
        if not (chain and (request := chain.requests.get(name))):
            return {"key": None, "prompt": None, "parts": [], **_total([])}
        shape = draft.variant.snapshot.config.types[self._type_name].sections[name].shape
        parts: list[Part] = [
            {"name": part, "text": text, "markdown": kind_of(shape, part) == MARKDOWN}
            for part, text in chain.written.get(name, {}).items()
        ]
        usage = self._usage(draft, request)
        return {"key": request.key, "prompt": request.prompt, "parts": parts, **usage}

    def _usage(self, draft: TrialDraft, request: SectionRequest) -> Usage:
        stored, read, written, estimated = self._stored.get(request.key), 0, 0, False
        if paid := self._paid.get(request.key, Counter()):
            read, written = round(paid["input_tokens"]), round(paid["output_tokens"])
        elif stored:
            estimated = stored.input_tokens is None
            read = stored.input_tokens or round(request.prompt_tokens)
            written = stored.output_tokens or len(stored.text.encode()) // BYTES_PER_TOKEN
        prices = draft.variant.snapshot.config.models[request.model].price_per_million_tokens
        return {
            "input_tokens": read,
            "output_tokens": written,
            "cost": prices.of(read, written),
            "retries": max(0, paid["calls"] - 1),
            "estimated": estimated,
        }


def _total(usages: Sequence[Usage]) -> Usage:
    return {
        "input_tokens": sum(usage["input_tokens"] for usage in usages),
        "output_tokens": sum(usage["output_tokens"] for usage in usages),
        "cost": round(sum(usage["cost"] for usage in usages), 8),
        "retries": sum(usage["retries"] for usage in usages),
        "estimated": any(usage["estimated"] for usage in usages),
    }

"""Applies the rules that are sound in a text's language."""

from collections.abc import Iterable, Iterator

from seo_pipeline.config.language_codes import primary
from seo_pipeline.content.checks.claims.amounts import Amounts
from seo_pipeline.content.checks.claims.dates import Dates
from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.flags import flag_doubts
from seo_pipeline.content.checks.claims.languages import (
    CAPITALISE_NAMES,
    is_foreign,
    is_german_or_english,
)
from seo_pipeline.content.checks.claims.names import Names
from seo_pipeline.content.checks.claims.sentence import Doubt, Sentence
from seo_pipeline.content.checks.claims.splitter import sentences
from seo_pipeline.content.checks.claims.statements import THRESHOLD, statement_doubts
from seo_pipeline.content.checks.claims.tokens import spoken


def doubts(
    text: str, evidence: Evidence, language: str, *, threshold: float = THRESHOLD
) -> list[Doubt]:
    """The words of a section or field that have no support, in order and without overlaps."""
    said = spoken(text)
    parsed = [Sentence(said, start, end) for start, end in sentences(text)]
    if (language := primary(language)) == "en":
        return _apart(_in_english(parsed, evidence, threshold))
    return _apart(_in_another_language(parsed, evidence, language))


def _in_english(parsed: list[Sentence], evidence: Evidence, threshold: float) -> Iterator[Doubt]:
    if is_foreign([word for sentence in parsed for word in sentence.words], evidence.words):
        return
    rules = Names(evidence, "en"), Dates(evidence, "en"), Amounts(evidence)
    for sentence in parsed:
        if len(parsed) > 1 and is_foreign(sentence.words, evidence.words):
            continue
        found = [doubt for rule in rules for doubt in rule.doubts(sentence)]
        found += flag_doubts(sentence, evidence)
        yield from found
        yield from statement_doubts(sentence, evidence, threshold, found)


def _in_another_language(
    parsed: list[Sentence], evidence: Evidence, language: str
) -> Iterator[Doubt]:
    names, dates = Names(evidence, language), Dates(evidence, language)
    shows_names = language in CAPITALISE_NAMES and not is_german_or_english(
        [word for sentence in parsed for word in sentence.words]
    )
    for sentence in parsed:
        yield from dates.doubts(sentence)
        if shows_names and not is_german_or_english(sentence.words):
            yield from names.doubts(sentence)


def _apart(found: Iterable[Doubt]) -> list[Doubt]:
    """Join the doubts that overlap. The one that starts first gives its kind."""
    kept: list[Doubt] = []
    for doubt in sorted(found, key=lambda doubt: doubt.start):
        if kept and doubt.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(doubt.end, kept[-1].end))
        else:
            kept.append(doubt)
    return kept

"""The checks of what models wrote, part by part."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial

from seo_pipeline.config.checks import Check
from seo_pipeline.config.language_codes import primary
from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks import claims, judge, model_talk, numbers
from seo_pipeline.content.checks.authorship import Written, written_sections
from seo_pipeline.content.checks.local_rules import by_local_rule, has_local_rules
from seo_pipeline.content.checks.quotes import quoted
from seo_pipeline.content.replies import Parts
from seo_pipeline.content.templates.evaluation import Context
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.edits import SECTION, Edit
from seo_pipeline.domain.errors import PageError

_TALK = {
    "model_refusal": ("the model declined:", model_talk.refusals_in, model_talk.local_refusals_in),
    "model_chatter": (
        "the model speaks to its prompter:",
        model_talk.chatter_in,
        model_talk.local_chatter_in,
    ),
}


class ModelTextChecks:
    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        self._config, self._type = config, config.types[type_name]
        self._locale = config.locale_of(type_name)
        self._templates = PageTemplates(config, type_name, files)

    def written(self, parts: Parts, edit: Edit | None) -> list[Written]:
        return written_sections(parts, edit, self._templates.section_reads)

    def findings(self, sections: Sequence[Written], context: Context) -> list[Finding]:
        found, context = [], _without_queries(context)
        for written in sections:
            prompts = partial(self._prompts, written.section, context, sections)
            grounds = _Grounds(self._config, self._locale, context, prompts)
            for part, text in written.parts.items():
                for name, check, cause, doubted in self._faults(text, grounds):
                    assert check.severity != "off"
                    if words := [phrase for phrase in doubted if written.remains(part, phrase)]:
                        message = f"{cause} {quoted(words)}"
                        found.append(Finding(name, SECTION + part, check.severity, message))
        return list(dict.fromkeys(found))

    def questions(self, sections: Sequence[Written], context: Context) -> list[judge.Question]:
        """Return what the judge is to be asked about these sections, if there is a judge."""
        check = self._type.checks.claims
        if not (check and check.model):
            return []
        context = _without_queries(context)
        asked = ((own, self._prompts(own.section, context, sections)) for own in sections)
        return [q for own, prompts in asked for q in judge.questions(own, prompts, context)]

    def _prompts(self, section: str, context: Context, all_written: Sequence[Written]) -> list[str]:
        """Return what the model was told, without other sections, which vouch for nothing."""
        if section not in self._type.sections:  # a live revision may be older than the settings
            return []
        parts = {part: text for own in all_written for part, text in own.parts.items()}
        told: list[str | None] = []
        for name in self._templates.section_reads.lineage(section):
            for printed in (None, parts):  # a prompt that takes a section apart may need its text
                with suppress(PageError):
                    told += self._templates.prompt(name, context, printed)
                    break
        return list(dict.fromkeys(filter(None, told)))

    def _faults(
        self, text: str, grounds: "_Grounds"
    ) -> Iterator[tuple[str, Check, str, list[str]]]:
        """Yield each check that is on, with the start of its message and the words at fault."""
        checks, locale = self._type.checks, self._locale
        language = primary(locale.language)
        for name, (cause, in_english, in_local) in _TALK.items():
            if (check := getattr(checks, name)).on:
                if not (said := in_english(text)):
                    said, check = in_local(text, language), by_local_rule(check, locale)
                yield name, check, cause, said
        if (check := checks.ungrounded_numbers).on and numbers.has_digits(text):
            invented = numbers.ungrounded(text, grounds.numbers, as_local=has_local_rules(locale))
            if invented and not numbers.ungrounded(text, grounds.numbers):
                check = by_local_rule(check, locale)
            yield "ungrounded_numbers", check, "neither the row nor the prompt supports", invented
        if checks.claims:
            doubts = claims.doubts(text, grounds.evidence, language)
            words = [text[doubt.start : doubt.end] for doubt in doubts]
            yield "ungrounded_claims", checks.claims, "the facts do not support", words


def _without_queries(context: Context) -> Context:
    """What strangers searched for is no fact, though the prompt printed it."""
    return {name: value for name, value in context.items() if name != "search"}


class _Grounds:
    """What may support one section. Each form is made only if a check needs it."""

    def __init__(
        self, config: SiteConfig, locale: Locale, context: Context, prompts: Callable[[], list[str]]
    ) -> None:
        self._config, self._locale = config, locale
        self._context, self._prompts = context, prompts

    @cached_property
    def _given(self) -> dict[str, object]:
        return {"input": self._context, "prompt": "\n\n".join(self._prompts())}

    @cached_property
    def numbers(self) -> set[float]:
        return numbers.numbers_in(self._given)

    @cached_property
    def evidence(self) -> claims.Evidence:
        site = {"title": self._locale.title or self._config.name, "vars": self._locale.vars}
        return claims.Evidence({**self._given, "site": site}, primary(self._config.language))

"""The checks of what models wrote, part by part."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from seo_pipeline.config.checks import Check
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks import claims, judge, model_talk, numbers
from seo_pipeline.content.checks.quotes import quoted
from seo_pipeline.content.replies import Parts, parts_in, section_of
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.edits import SECTION
from seo_pipeline.domain.errors import PageError

Context = Mapping[str, Any]


class ModelTextChecks:
    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        self._config, self._type = config, config.types[type_name]
        self._templates = PageTemplates(config, type_name, files)

    def findings(self, parts: Parts, context: Context) -> Iterator[Finding]:
        for section in dict.fromkeys(map(section_of, parts)):
            grounds = _Grounds(
                self._config, context, partial(self.prompts, section, context, parts)
            )
            for part, text in parts_in(section, parts).items():
                for name, check, message in self._faults(text, grounds):
                    assert check.severity != "off"
                    yield Finding(name, SECTION + part, check.severity, message)

    def questions(self, parts: Parts, context: Context) -> list[judge.Question]:
        """Return what the judge is to be asked about these parts, if there is a judge."""
        check = self._type.checks.claims
        if not (check and check.model):
            return []
        sections = dict.fromkeys(map(section_of, parts))
        asked = ((parts_in(name, parts), self.prompts(name, context, parts)) for name in sections)
        return [q for own, prompts in asked for q in judge.questions(own, prompts, context)]

    def prompts(self, section: str, context: Context, parts: Parts) -> list[str]:
        """Return what the model was told, without other sections, which vouch for nothing."""
        if section not in self._type.sections:  # a live revision may be older than the settings
            return []
        told: list[str | None] = []
        for name in self._templates.section_reads.lineage(section):
            for printed in (None, parts):  # a prompt that takes a section apart may need its text
                with suppress(PageError):
                    told += self._templates.prompt(name, context, printed)
                    break
        return list(dict.fromkeys(filter(None, told)))

    def _faults(self, text: str, grounds: "_Grounds") -> Iterator[tuple[str, Check, str]]:
        checks = self._type.checks
        if checks.model_refusal.on and (said := model_talk.refusal_in(text)):
            yield "model_refusal", checks.model_refusal, f"the model declined: “{said}”"
        if checks.model_chatter.on and (said := model_talk.chatter_in(text)):
            message = f"the model speaks to its prompter: “{said}”"
            yield "model_chatter", checks.model_chatter, message
        has_numbers = checks.ungrounded_numbers.on and numbers.has_digits(text)
        if has_numbers and (invented := numbers.ungrounded(text, grounds.numbers)):
            message = f"neither the row nor the prompt supports {quoted(invented)}"
            yield "ungrounded_numbers", checks.ungrounded_numbers, message
        language = self._config.language
        if checks.claims and (doubts := claims.doubts(text, grounds.evidence, language)):
            words = quoted(text[doubt.start : doubt.end] for doubt in doubts)
            yield "ungrounded_claims", checks.claims, f"the facts do not support {words}"


class _Grounds:
    """What may support one section. Each form is made only if a check needs it."""

    def __init__(
        self, config: SiteConfig, context: Context, prompts: Callable[[], list[str]]
    ) -> None:
        self._config, self._context, self._prompts = config, context, prompts

    @cached_property
    def _given(self) -> dict[str, object]:
        return {"input": self._context, "prompt": "\n\n".join(self._prompts())}

    @cached_property
    def numbers(self) -> set[float]:
        return numbers.numbers_in(self._given)

    @cached_property
    def evidence(self) -> claims.Evidence:
        site = {"title": self._config.title or self._config.name, "vars": self._config.vars}
        return claims.Evidence({**self._given, "site": site})

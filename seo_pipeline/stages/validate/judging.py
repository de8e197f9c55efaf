"""One page's questions to the judge, and the findings that come of its replies."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks.quotes import quoted
from seo_pipeline.domain.content import Finding, Severity
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.edits import SECTION
from seo_pipeline.domain.failures import Failure
from seo_pipeline.llm.limiter.calls import SectionRequest

if TYPE_CHECKING:
    from seo_pipeline.content.checks.judge import Doubt, Question

_CHECK = "ungrounded_claims"


class Judging:
    def __init__(self, config: SiteConfig, type_name: str, questions: Sequence["Question"]) -> None:
        page_type = config.types[type_name]
        check = page_type.checks.claims
        assert check and check.model and check.severity != "off"
        self._severity: Severity = check.severity
        # Text that has no ruling never goes out unseen, whatever the check's severity.
        goes_to_review = check.severity != "fail" and page_type.review != "none"
        self._unjudged: Severity = "review" if goes_to_review else "fail"
        place = ".".join(map(str, config.keys_of(type_name)))
        voice = config.models[check.model].voice
        self._questions = [
            (digest_of([voice, question.system, question.prompt]), question)
            for question in questions
        ]
        self.requests = {
            key: SectionRequest(
                question.written.section,
                key,
                check.model,
                question.prompt,
                check.max_tokens,
                question.system,
                question.schema,
                accept=question.accepted,
                limit_setting=f"{place}.checks.{_CHECK}.max_tokens",
            )
            for key, question in self._questions
        }
        self._results: dict[str, str | Failure] = {}

    @property
    def missing(self) -> list[SectionRequest]:
        return [request for key, request in self.requests.items() if key not in self._results]

    def take(self, results: Mapping[str, str | Failure]) -> None:
        """Take the replies that it misses from these, by key. A failure stands for good."""
        self._results |= {key: results[key] for key in self.requests if key in results}

    @property
    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        for key, question in self._questions:
            match self._results.get(key):
                case str(reply):
                    found += map(self._finding, question.doubts(reply))
                case Failure(errors=errors) if question.remains:
                    message = f"it could not be judged: {'; '.join(errors.values())}"
                    found.append(
                        Finding(_CHECK, SECTION + question.written.section, self._unjudged, message)
                    )
        return list(dict.fromkeys(found))

    def _finding(self, doubt: "Doubt") -> Finding:
        field, words = SECTION + doubt.part, quoted(doubt.words)
        if doubt.is_unsure:
            return Finding(_CHECK, field, self._unjudged, f"the judge is unsure of {words}")
        return Finding(_CHECK, field, self._severity, f"the judge finds no support for {words}")

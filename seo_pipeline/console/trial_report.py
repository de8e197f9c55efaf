"""A trial as one HTML file, with each prompt's text in a column and the doubted words marked."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from seo_pipeline.console.marks import doubted, marked_html
from seo_pipeline.console.templating import TEMPLATES
from seo_pipeline.content.templates.markdown import section_html
from seo_pipeline.domain.edits import SECTION
from seo_pipeline.operations.trial import Part, TrialReport


def as_html(report: TrialReport) -> str:
    return TEMPLATES.get_template("trial.html").render(report, marked=_marked)


def _marked(part: Part, findings: Iterable[Mapping[str, str]]) -> Markup:
    phrases = doubted(finding for finding in findings if finding["field"] == SECTION + part["name"])
    text = part["text"]
    return marked_html(
        section_html(text) if part["markdown"] else Markup("<p>%s</p>") % text, phrases
    )

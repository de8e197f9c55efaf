"""A trial as one HTML file, with each prompt's text in a column and the doubted words marked."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from seo_pipeline.content.checks.quotes import words_at_fault
from seo_pipeline.content.templates.markdown import section_html
from seo_pipeline.domain.edits import SECTION
from seo_pipeline.operations.phrases import money
from seo_pipeline.operations.trial import Part, TrialReport

_HERE = Path(__file__).parent
# These stand for a mark's tags while the text is escaped or rendered. They are for private use.
_OPEN, _CLOSE = "\ue000", "\ue001"


def as_html(report: TrialReport) -> str:
    jinja = Environment(
        loader=FileSystemLoader([_HERE / "templates", _HERE / "static"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {"marked": _marked, "money": money, "n": "{:,.0f}".format}
    return jinja.get_template("trial.html").render(report)


def _marked(part: Part, findings: Iterable[Mapping[str, str]]) -> Markup:
    own = (finding["message"] for finding in findings if finding["field"] == SECTION + part["name"])
    doubted = sorted({words for said in own for words in words_at_fault(said)}, key=len)
    text = part["text"].replace(_OPEN, "").replace(_CLOSE, "")
    if doubted:
        longest_first = "|".join(map(re.escape, reversed(doubted)))
        text = re.sub(rf"(?a)(?<!\w)(?:{longest_first})(?!\w)", rf"{_OPEN}\g<0>{_CLOSE}", text)
    html = section_html(text) if part["markdown"] else Markup("<p>%s</p>") % text
    return html.replace(_OPEN, Markup("<mark>")).replace(_CLOSE, Markup("</mark>"))

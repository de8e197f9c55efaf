"""`ungrounded_claims`: words of a model's text that its facts do not support. It uses no model.

The facts are the page's input, its column names, the prompt and the site's title and `vars`. One
section is no support for another that prints it. Each rule has a module:

    names         "Queen Victoria" is marked; "Swiss" for `CH`, initials and Title Case pass
    dates         a month, weekday or century that no date or range in the facts covers
    amounts       "three runways"; "66 metres" for 66 ft; "$120" for `price_eur`
    flags         "parking" where that cell is empty or false; a denial of what a cell affirms
    statements    "the busiest", or more new words than a paraphrase needs

All apply in English. Elsewhere only months beside a number are judged, and names in the languages
of `languages.CAPITALISE_NAMES`; neither is measured.

It compares words, not meanings. So it misses a fact in the wrong role and a short claim in common
words, and it marks a free paraphrase and truths that the facts lack. `benchmarks/claim_quality.py`
measures it.
"""

from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.rules import doubts
from seo_pipeline.content.checks.claims.sentence import Doubt
from seo_pipeline.content.checks.claims.splitter import sentences

__all__ = ["Doubt", "Evidence", "doubts", "sentences"]

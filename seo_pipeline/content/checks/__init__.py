"""Checks of a page's content. Each gives findings and changes nothing.

    title, description, h1, placeholder, structured_data     structure
    thin_content, title_length, description_length           quality
    bad_url, rich_results, untranslated                      bad_urls, rich_results, untranslated
    model_refusal, model_chatter                             model_talk, run by model_text
    ungrounded_numbers, ungrounded_claims                    numbers, claims and judge, likewise
    a user's own                                             own

Twins and broken links need other pages, so `stages/validate` finds them, from what `signatures` and
`quality` give it. The thresholds and word lists are heuristics, and are set to be quiet.
"""

from seo_pipeline.content.checks.own import CheckedPage
from seo_pipeline.content.checks.structure import structure_findings
from seo_pipeline.domain.content import Finding

__all__ = ["CheckedPage", "Finding", "structure_findings"]

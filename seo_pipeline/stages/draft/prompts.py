"""Fills in a page's prompts, as requests to its models."""

from collections.abc import Mapping
from typing import Any

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.llm.limiter.calls import SectionRequest


def section_requests(
    config: SiteConfig, type_name: str, templates: PageTemplates, context: Mapping[str, Any]
) -> list[SectionRequest]:
    """Pass a context with every ref present, or publishing a ref would pay for the page again."""
    requests = []
    for name, section in config.page_types[type_name].sections.items():
        prompt = templates.prompt(name, context)
        key = digest_of([config.models[section.model].voice, section.max_tokens, prompt])
        requests.append(SectionRequest(name, key, section.model, prompt, section.max_tokens))
    return requests

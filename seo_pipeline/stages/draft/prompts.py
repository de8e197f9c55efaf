"""What a page asks of its models."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.digests import digest_of

_BYTES_PER_TOKEN = 4
_TOKENS_AROUND_A_MESSAGE = 8


class SectionRequest(NamedTuple):
    section: str
    key: str
    """Equal for two asks that would get the same reply, whichever page or site makes them."""
    model: str
    prompt: str
    max_tokens: int

    @property
    def prompt_tokens(self) -> float:
        """A rough count, which real usage corrects."""
        return len(self.prompt.encode()) / _BYTES_PER_TOKEN + _TOKENS_AROUND_A_MESSAGE


def section_requests(
    config: SiteConfig, type_name: str, templates: PageTemplates, context: Mapping[str, Any]
) -> list[SectionRequest]:
    """Give the context with every ref present, or a ref going public would buy the page twice."""
    asks = []
    for name, section in config.page_types[type_name].sections.items():
        prompt = templates.prompt(name, context)
        key = digest_of([config.models[section.model].voice, section.max_tokens, prompt])
        asks.append(SectionRequest(name, key, section.model, prompt, section.max_tokens))
    return asks

"""The sections of a page that language models write."""

from pydantic import Field

from seo_pipeline.config.values import Count, Name, Settings, Text


class Section(Settings):
    model: Name
    prompt: Text
    max_tokens: Count = Field(400, ge=1)

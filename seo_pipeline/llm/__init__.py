"""Language models behind one protocol. An SDK is imported only when a model needs it."""

from seo_pipeline.llm.factory import open_provider

__all__ = ["open_provider"]

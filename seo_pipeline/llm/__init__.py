"""Language models behind one protocol. An SDK is imported only when a model needs it."""

from seo_pipeline.config.models import Model
from seo_pipeline.llm.access import access_to
from seo_pipeline.llm.protocol import Provider, Unusable


def open_provider(model: Model) -> Provider | Unusable:
    """Sends nothing. It takes seconds to load an SDK, so open before reserving any quota."""
    access = access_to(model)
    if isinstance(access, Unusable):
        return access
    if model.provider == "anthropic":
        from seo_pipeline.llm.anthropic_messages import AnthropicMessages

        return AnthropicMessages.open(model, access)
    from seo_pipeline.llm.openai_chat import OpenAIChat

    return OpenAIChat.open(model, access)

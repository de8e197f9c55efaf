"""A model server, and providers that call it over each protocol."""

from contextlib import ExitStack

import pytest

from seo_pipeline.config.models import Model
from seo_pipeline.llm import open_provider
from seo_pipeline_tests.support.model_server import ModelServer

only_openai = pytest.mark.parametrize("protocol", ["openai"])
only_anthropic = pytest.mark.parametrize("protocol", ["anthropic"])


def strict(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


FAQ = strict(
    items={
        "type": "array",
        "items": strict(question={"type": "string"}, tone={"enum": ["warm", "dry"]}),
    }
)


@pytest.fixture(params=["openai", "anthropic"])
def protocol(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def connect(protocol):
    with ExitStack() as opened:

        def connect(url, **settings):
            provider = open_provider(Model(provider=protocol, model="m", base_url=url, **settings))
            opened.callback(provider.close)
            return provider

        yield connect


@pytest.fixture
def answer_to(server, connect):
    """What a provider makes of one scripted response."""

    def answer_to(scripted, system=None, schema=None, **settings):
        server.script = lambda prompt, number: scripted
        return connect(server.url, **settings).complete("Describe York.", 100, system, schema)

    return answer_to

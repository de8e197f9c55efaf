"""A model's `options`: what may be set, where it goes, and what it buys again."""

import pytest
from pydantic import ValidationError

from seo_pipeline.config.models import Model
from seo_pipeline_tests.llm.conftest import FAQ, only_anthropic
from seo_pipeline_tests.support.model_server import Fault


def model(**settings):
    return Model(provider="openai", model="m", base_url="http://127.0.0.1", **settings)


def test_options_go_into_the_request(server, answer_to):
    options = {"reasoning_effort": "low", "thinking": {"type": "disabled"}}
    answer_to(None, options=options)
    assert options.items() <= server.calls[0].request.items()


@only_anthropic
def test_effort_goes_beside_the_format_and_the_format_does_not_linger(server, connect):
    provider = connect(server.url, options={"output_config": {"effort": "low"}})
    provider.complete("York", 50, None, FAQ)
    provider.complete("York", 50)
    first, second = (call.request["output_config"] for call in server.calls)
    assert first == {"effort": "low", "format": {"type": "json_schema", "schema": FAQ}}
    assert second == {"effort": "low"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"max_completion_tokens": 9}, "the budget relies"),
        ({"stream": True}, "read whole"),
        ({"temperature": 1}, "beside `options`"),
        ({"output_config": {"format": {}}}, "`fields`"),
        ({"output_config": "low"}, "mapping"),
        ({"api_key": "sk-0123456789"}, "api_key_env"),
    ],
)
def test_an_option_that_would_break_a_call_is_refused(options, reason):
    with pytest.raises(ValidationError, match=reason):
        model(options=options)


def test_an_error_does_not_repeat_a_secret_option(answer_to):
    options = {"gateway": [{"auth_token": "t-0123456789"}]}
    answer = answer_to(Fault(400, {"error": "gateway: bad t-0123456789"}), options=options)
    assert "gateway: bad [key]" in answer.cause


def test_only_options_that_shape_a_reply_are_part_of_the_voice():
    assert model().voice == ("openai", "m", None)
    assert model(options={"service_tier": "flex", "user": "ada"}).voice == model().voice
    one = model(options={"seed": 1, "reasoning": {"effort": "low", "exclude": True}})
    same = model(options={"reasoning": {"exclude": True, "effort": "low"}, "seed": 1})
    other = model(options={"seed": 2})
    assert one.voice == same.voice != other.voice != model().voice
    assert len({one, same, other}) == 2


def test_new_keys_are_not_stored_unless_they_are_set():
    stored = model().model_dump(mode="json")
    assert "options" not in stored
    assert stored["price_per_million_tokens"] == {"input": 0, "output": 0}


@pytest.mark.parametrize(("timeout", "seconds"), [(None, 900), ("120s", 120)])
def test_flex_waits_longer_unless_told_otherwise_even_from_a_snapshot(timeout, seconds):
    flex = model(options={"service_tier": "flex"}, timeout=timeout)
    assert flex.timeout == Model(**flex.model_dump(mode="json")).timeout == seconds

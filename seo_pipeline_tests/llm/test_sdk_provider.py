"""Requests and replies, over both protocols."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from seo_pipeline.llm.protocol import Failed, Quota, Reply
from seo_pipeline_tests.llm.conftest import FAQ
from seo_pipeline_tests.support.model_server import Fault, ModelServer

only_openai = pytest.mark.parametrize("protocol", ["openai"])
only_anthropic = pytest.mark.parametrize("protocol", ["anthropic"])


def test_a_reply_carries_its_text_usage_id_and_quota(connect):
    with ModelServer(rpm=600, tpm=90_000) as server:
        server.script = lambda prompt, number: " Très **bien**\0.\n"
        provider = connect(server.url, temperature=0)
        assert server.calls == []
        answer = provider.complete("Décris York.", 50)
    assert answer == Reply("Très **bien**.", None, 3, 5, "req_1", Quota(600, 90_000))
    assert server.calls[0].request == {
        "model": "m",
        "messages": [{"role": "user", "content": "Décris York."}],
        "temperature": 0,
        "max_tokens": 50,
    }


def test_a_system_prompt_and_a_schema_go_where_the_protocol_wants_them(server, connect, protocol):
    answer = connect(server.url).complete("York", 200, "Be brief.", FAQ)
    [call] = server.calls
    assert (call.prompt, call.schema) == ("York", FAQ) and call.system.startswith("Be brief.")
    if protocol == "openai":
        assert call.request["response_format"]["json_schema"]["strict"] is True
    else:
        assert call.request["output_config"] == {"format": {"type": "json_schema", "schema": FAQ}}
    assert answer.input_tokens > 1
    assert [item["tone"] for item in json.loads(answer.text)["items"]][:2] == ["warm", "warm"]


@only_anthropic
def test_a_schema_that_could_not_be_enforced_is_the_flaw(answer_to):
    assert answer_to(Fault(finish="schema_enforcement_failed")).flaw == "off_schema"


@pytest.mark.parametrize(
    ("scripted", "flaw"),
    [
        (Fault(finish="length"), "truncated"),
        (Fault(finish="content_filter"), "filtered"),
        (Fault(finish="tool_calls"), "truncated"),
        (Fault(finish=None), "truncated"),
        (" \n", "empty"),
    ],
)
def test_a_reply_not_known_to_be_complete_is_flawed_and_still_counted(answer_to, scripted, flaw):
    answer = answer_to(scripted)
    assert (answer.flaw, answer.input_tokens) == (flaw, 4)


@pytest.mark.parametrize(
    "body",
    ["", "<html>", b"\xff", "null", [], {}, {"choices": []}, {"choices": [1], "content": [1]}],
)
def test_a_garbled_reply_is_worth_another_try(answer_to, body):
    answer = answer_to(Fault(body=body))
    assert isinstance(answer, Failed) and answer.transient


@pytest.mark.parametrize("count", [None, 0, -1, "7", 10**15])
def test_nonsense_usage_is_unknown(answer_to, count):
    names = "prompt_tokens", "completion_tokens", "input_tokens", "output_tokens"
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "York."}]
    body = {
        "choices": [{"message": {"content": content}, "finish_reason": "stop"}],
        "content": content,
        "stop_reason": "stop_sequence",
        "usage": dict.fromkeys(names, count),
    }
    assert answer_to(Fault(body=body)) == Reply("York.", None, None, None, "req_1")


@only_openai
def test_a_stated_refusal_is_filtered(answer_to):
    choice = {"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}
    assert answer_to(Fault(body={"choices": [choice]})).flaw == "filtered"


@only_anthropic
def test_cached_input_is_counted(answer_to):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 40}
    assert answer_to(Fault(body={"content": [], "usage": usage})).input_tokens == 41


@only_openai
def test_a_model_that_wants_max_completion_tokens_is_refused_only_once(server, connect):
    refusal = Fault(400, {"error": {"message": "Use 'max_completion_tokens' instead."}})
    server.script = lambda _, n: refusal if "max_tokens" in server.calls[n - 1].request else None
    provider = connect(server.url)
    assert [provider.complete("York", 50).flaw for _ in range(2)] == [None, None]
    assert [call.request.get("max_completion_tokens") for call in server.calls] == [None, 50, 50]


@only_anthropic
@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/"])
def test_an_anthropic_address_may_end_in_v1(server, connect, ending):
    assert connect(server.url.removesuffix("/v1") + ending).complete("York", 50).flaw is None


def test_every_concurrent_request_gets_a_connection(server, connect):
    everyone = threading.Barrier(120, timeout=60)
    server.script = lambda prompt, number: (everyone.wait(), prompt)[1]
    provider = connect(server.url, limits={"concurrent_requests": 120})
    prompts = [f"Town {number}" for number in range(120)]
    with ThreadPoolExecutor(120) as pool:
        assert list(pool.map(lambda prompt: provider.complete(prompt, 50).text, prompts)) == prompts
    assert server.peak_concurrency == 120


def test_a_prompt_that_cannot_be_encoded_fails_for_good(server, connect):
    answer = connect(server.url).complete("\ud800", 50)
    assert answer == Failed("the prompt is not valid Unicode", transient=False)

"""Requests and replies, over both protocols."""

import gzip
import json
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from seo_pipeline.llm.protocol import Failed, Quota, Reply, Usage
from seo_pipeline_tests.llm.conftest import FAQ, only_anthropic, only_openai
from seo_pipeline_tests.support.model_server import Fault, ModelServer


def test_a_reply_carries_its_text_usage_id_and_quota(connect):
    with ModelServer(rpm=600, tpm=90_000) as server:
        server.script = lambda prompt, number: " Très **bien**\0.\n"
        provider = connect(server.url, temperature=0)
        assert server.calls == []
        answer = provider.complete("Décris York.", 50)
    assert answer == Reply("Très **bien**.", None, Usage(3, 5), "req_1", Quota(600, 90_000))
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
    assert answer.usage.input > 1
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
        ("```\n```", "empty"),
        (Fault(finish="eos"), None),
        (Fault(finish="EOS_TOKEN"), None),
        (Fault(finish="length", text=""), "all_thinking"),
        (Fault(finish="length", text="<think>Let me see"), "all_thinking"),
        (Fault(finish="length", text="<think>Let me see.</think>York is"), "all_thinking"),
        (Fault(finish="length", text="<think>Hm.</think>" + "York is " * 40), "all_thinking"),
        (Fault(finish="length", text="York is", usage={"total_tokens": 104}), "all_thinking"),
        (Fault(finish="length", usage={"total_tokens": 5000}), "all_thinking"),
        ("<think>Let me see", "all_thinking"),
        ("<think>Hm.</think>York is old.", None),
    ],
)
def test_a_reply_is_flawed_unless_known_to_be_complete_and_is_always_counted(
    answer_to, scripted, flaw
):
    answer = answer_to(scripted)
    assert (answer.flaw, answer.usage.input) == (flaw, 4)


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
    assert answer_to(Fault(body=body)) == Reply("York.", None, Usage(), "req_1")


@only_openai
def test_a_stated_refusal_is_filtered(answer_to):
    choice = {"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}
    assert answer_to(Fault(body={"choices": [choice]})).flaw == "filtered"


@pytest.mark.parametrize(
    ("protocol", "stated", "usage"),
    [
        ("openai", {"total_tokens": 906}, Usage(4, 902, thinking=900, unlisted=900)),
        (
            "openai",
            {"completion_tokens": 90, "completion_tokens_details": {"reasoning_tokens": 88}},
            Usage(4, 90, thinking=88),
        ),
        (
            "openai",
            {"completion_tokens_details": {"reasoning_tokens": 88}},
            Usage(4, 90, thinking=88, unlisted=88),
        ),
        (
            "openai",
            {"prompt_tokens_details": {"cached_tokens": 3, "cache_write_tokens": 9}},
            Usage(4, 2, cached=3, cache_written=1),
        ),
        ("openai", {"prompt_cache_hit_tokens": 3, "total_tokens": 6}, Usage(4, 2, cached=3)),
        (
            "anthropic",
            {"cache_read_input_tokens": 40, "cache_creation_input_tokens": 6},
            Usage(50, 2, cached=40, cache_written=6),
        ),
        (
            "anthropic",
            {"output_tokens": 90, "output_tokens_details": {"thinking_tokens": 88}},
            Usage(4, 90, thinking=88),
        ),
    ],
)
def test_thinking_and_cached_tokens_are_counted_once(answer_to, stated, usage):
    assert answer_to(Fault(text="York.", usage=stated)).usage == usage


def test_a_garbled_reply_is_billed_as_it_says_or_else_lost(answer_to):
    stated = answer_to(Fault(body={"usage": {"prompt_tokens": 9, "input_tokens": 9}}))
    assert (stated.usage, stated.lost) == (Usage(9), False)
    assert answer_to(Fault(body="<html>")).lost


@pytest.fixture(scope="module")
def huge():
    body = b'{"content": "' + b"a" * 50_000_000
    return {"identity": body, "gzip": gzip.compress(body, 1)}


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_huge_response_is_refused_without_being_held(server, connect, huge, encoding):
    provider, headers = connect(server.url), {"content-encoding": encoding}
    provider.complete("York", 50)  # the SDK imports much on its first call
    server.script = lambda prompt, number: Fault(int(prompt), huge[encoding], headers)
    tracemalloc.start()
    try:
        reply, error = provider.complete("200", 50), provider.complete("500", 50)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (reply.flaw, reply.text) == ("oversized", "") and error.transient
    assert peak < 45_000_000


def test_a_compressed_reply_is_read(answer_to):
    choice = {"message": {"content": "York."}, "finish_reason": "stop"}
    body = json.dumps({"choices": [choice], "content": "York.", "stop_reason": "end_turn"})
    fault = Fault(body=gzip.compress(body.encode()), headers={"content-encoding": "gzip"})
    assert answer_to(fault).text == "York."


def test_a_server_that_ignores_a_schema_is_then_told_it_in_words(server, connect):
    server.script = lambda prompt, number: "York is old." if number == 2 else None
    provider = connect(server.url)
    for _ in range(3):
        provider.complete("York", 200, "Be brief.", FAQ)
    first, second, third = (call.system for call in server.calls)
    assert first == second == "Be brief."
    assert third.startswith("Be brief.") and json.loads(third.splitlines()[-1]) == FAQ


@only_anthropic
def test_llama_cpp_gets_a_schema_on_the_route_that_enforces_it(server, connect):
    server.script = lambda prompt, number: Fault(headers={"server": "llama.cpp"})
    provider = connect(server.url)
    first, second, _ = (provider.complete("York", 200, None, schema) for schema in (FAQ, FAQ, None))
    assert ["response_format" in call.request for call in server.calls] == [
        False,
        True,
        True,
        False,
    ]
    assert first.usage == second.usage + second.usage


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

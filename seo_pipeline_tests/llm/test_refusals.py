"""Each way a call can come to nothing."""

import socket
import threading

import pytest

from seo_pipeline.llm.protocol import (
    Failed,
    Quota,
    Refused,
    Throttled,
    Unreachable,
    Unusable,
    Usage,
)
from seo_pipeline_tests.support.model_server import Fault, ModelServer


def error(message="No.", **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (429, error(code="insufficient_quota"), "credit"),
        (429, error(code="project_spend_limit_exceeded"), "credit"),
        (429, error(details={"error_code": "enforced_spend_limit_reached"}), "credit"),
        (400, error("Your credit balance is too low."), "credit"),
        (402, "", "credit"),
        (401, error(), "api_key_env"),
        (403, error("Key limit exceeded"), "credit"),
        (404, error(), "no such model"),
        (400, error("model 'm' not found"), "no such model"),
        (400, error(code="model_not_found"), "no such model"),
    ],
)
def test_what_needs_a_person_is_unusable(answer_to, status, body, reason):
    answer = answer_to(Fault(status, body))
    assert isinstance(answer, Unusable) and reason in answer.reason


@pytest.mark.parametrize("status", [429, 503, 529])
def test_slowing_down_is_not_retried(server, answer_to, status):
    body = error("Over your quota for this minute. See the billing page.")
    assert answer_to(Fault(status, body, {"Retry-After": "7"})) == Throttled(7)
    assert len(server.calls) == 1


@pytest.mark.parametrize("retry_after", [True, False])
def test_a_spent_quota_states_its_limit_and_a_wait(connect, retry_after):
    with ModelServer(rpm=1, retry_after=retry_after) as server:
        provider = connect(server.url)
        provider.complete("York", 50)
        answer = provider.complete("York", 50)
    assert answer.quota == Quota(1, None) and 0 < answer.retry_after <= 60


@pytest.mark.parametrize(
    ("status", "message", "transient"),
    [
        (500, "Oops", True),
        (502, "Bad gateway", True),
        (408, "Too slow", True),
        (413, "Too long", False),
        (429, "Request too large for m on tokens per min", False),
    ],
)
def test_other_errors_fail_the_call(server, answer_to, status, message, transient):
    answer = answer_to(Fault(status, error(message)))
    assert answer == Failed(f"HTTP {status}: {message}", transient, "req_1")
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (400, error("This model does not support the effort parameter."), "options"),
        (400, error("Unknown parameter: 'moderation'."), "options"),
        (400, error("max_tokens must be at least 1, got -186."), "max_tokens"),
        (
            400,
            error("Maximum context length is 9 (2 in the messages, 80 in the completion)"),
            "max_tokens",
        ),
        (422, {"detail": [{"loc": ["body", "top_k"], "msg": "Should be a string"}]}, "options"),
        (200, error("temperature must be 1", code=400), "temperature"),
        (403, "<html>You are unable to access this site.</html>", "firewall"),
        (403, error("Your API key was flagged as leaked."), "api_key_env"),
        (403, error("This account is banned under our content policy."), "api_key_env"),
    ],
)
def test_other_refusals_are_left_to_the_evidence(answer_to, status, body, advice):
    answer = answer_to(Fault(status, body))
    assert isinstance(answer, Refused) and advice in answer.advice


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, error("Your messages resulted in 9 tokens.", code="context_length_exceeded")),
        (400, error("prompt is too long: 9 tokens > 8 maximum")),
        (400, error("Rejected by our safety system: see the content policy")),
        (400, error("It does not match the schema", code="json_validate_failed")),
        (403, error("No.", metadata={"flagged_input": "invalid_api_key, model not found"})),
        (403, error("Content violates usage guidelines. API key ID: 7")),
        (200, error("Your input was flagged", code=403)),
    ],
)
def test_a_refused_prompt_fails_only_its_call(answer_to, status, body):
    answer = answer_to(Fault(status, body))
    assert isinstance(answer, Failed) and not answer.transient


def test_an_error_that_quotes_the_prompt_does_not_blame_the_key(server, connect):
    server.script = lambda prompt, number: Fault(400, error(f"Cannot read: {prompt}"))
    assert isinstance(connect(server.url).complete("What is invalid_api_key?", 9), Refused)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (error(code=429), Throttled, ""),
        (error(type="overloaded_error"), Throttled, ""),
        ({"error": "Rate limit reached"}, Throttled, ""),
        (error(code="insufficient_quota"), Unusable, "credit"),
        (error(code="invalid_api_key", type="invalid_request_error"), Unusable, "key"),
        (error("Upstream fell over"), Failed, "Upstream fell over', transient=True"),
        ({"choices": [{"message": {"content": "York"}} | error(code=402)]}, Unusable, "credit"),
        ({"choices": [{"message": {}, "finish_reason": "error"}]}, Failed, "transient=True"),
    ],
)
def test_an_error_with_status_200_is_the_error_that_it_is_and_is_billed(
    answer_to, body, kind, words
):
    answer = answer_to(Fault(body=body | {"usage": {"prompt_tokens": 9, "input_tokens": 9}}))
    assert isinstance(answer, kind) and words in repr(answer) and answer.usage == Usage(9)


def test_a_cause_is_one_short_line(answer_to):
    cause = answer_to(Fault(500, "a\0\n\x1b" * 10_000)).cause
    assert cause.isprintable() and len(cause) < 400


@pytest.mark.parametrize(
    "fault",
    [
        Fault(drop=True),
        Fault(hang=threading.Event()),
        Fault(headers={"content-length": 10_000, "connection": "close"}),
        Fault(headers={"content-encoding": "gzip"}),
    ],
)
def test_a_lost_reply_is_worth_another_try(answer_to, fault):
    answer = answer_to(fault, timeout="500ms")
    assert isinstance(answer, Failed) and answer.transient and answer.lost


def test_a_refused_connection_is_unreachable(connect):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        answer = connect(address).complete("York", 50)
    assert isinstance(answer, Unreachable) and address in answer.reason


def test_an_unknown_host_is_unreachable(server, connect, monkeypatch):
    def no_such_host(*args, **kwargs):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", no_such_host)
    assert isinstance(connect(server.url).complete("York", 50), Unreachable)


def test_a_redirect_is_not_followed(answer_to):
    with ModelServer() as elsewhere:
        answer = answer_to(Fault(307, headers={"location": f"{elsewhere.url}/messages"}))
    assert isinstance(answer, Unusable) and elsewhere.calls == []

"""Which key goes where, and that none comes back."""

import logging

import pytest

from seo_pipeline.config.models import Model
from seo_pipeline.llm import open_provider
from seo_pipeline.llm.access import PLACEHOLDER_KEY, access_to
from seo_pipeline.llm.protocol import Unusable
from seo_pipeline_tests.support.model_server import Fault

KEY = "sk-Zq81mTv4Lw07RbnC55dJ9xYe"


def test_the_named_key_is_sent_without_its_newline(server, connect, monkeypatch):
    monkeypatch.setenv("WRITER_KEY", KEY + "\n")
    server.key = KEY
    assert connect(server.url, api_key_env="WRITER_KEY").complete("York", 50).flaw is None


@pytest.mark.parametrize("value", [None, " ", "one\ntwo", "clé"])
def test_a_missing_or_impossible_key_names_its_variable(server, protocol, monkeypatch, value):
    monkeypatch.delenv("WRITER_KEY", raising=False)
    if value:
        monkeypatch.setenv("WRITER_KEY", value)
    model = Model(provider=protocol, model="m", base_url=server.url, api_key_env="WRITER_KEY")
    assert "WRITER_KEY" in open_provider(model).reason


def test_the_usual_variables_never_reach_another_server(server, connect, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
        monkeypatch.setenv(f"ANTHROPIC_{name}", KEY)
    server.key = PLACEHOLDER_KEY
    assert connect(server.url).complete("York", 50).flaw is None
    assert KEY not in str(server.calls[0].headers)


def test_the_usual_variable_serves_the_providers_own_address(protocol, monkeypatch):
    model, variable = Model(provider=protocol, model="m"), f"{protocol.upper()}_API_KEY"
    monkeypatch.delenv(variable, raising=False)
    assert variable in access_to(model).reason
    monkeypatch.setenv(variable, KEY)
    access = access_to(model)
    assert access.key == KEY and access.address.startswith(f"https://api.{protocol}.com")
    assert KEY not in repr(access)


@pytest.mark.parametrize("address", ["http://127.0.0.1:port/v1", "http://a..b/v1"])
def test_an_impossible_address_is_unusable(protocol, address):
    opened = open_provider(Model(provider=protocol, model="m", base_url=address))
    assert isinstance(opened, Unusable) and "base_url" in opened.reason


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_an_echoed_key_is_in_no_answer_or_log(answer_to, monkeypatch, caplog, status):
    monkeypatch.setenv("WRITER_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    echo = f"Wrong: {KEY}, 'sk-Zq8*****9xYe', sk-Zq8... or {KEY[:12]}, ending in 9xYe."
    answer = answer_to(Fault(status, {"error": {"message": echo}}), api_key_env="WRITER_KEY")
    assert "Wrong" in repr(answer)
    assert not any(part in repr(answer) + caplog.text for part in ("Zq8", "9xYe"))


@pytest.mark.parametrize(("key", "text"), [(KEY, "It is [key]."), ("none", "It is none.")])
def test_a_reply_loses_a_real_key_but_keeps_a_common_word(answer_to, monkeypatch, key, text):
    monkeypatch.setenv("WRITER_KEY", key)
    assert answer_to(f"It is {key}.", api_key_env="WRITER_KEY").text == text

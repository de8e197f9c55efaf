import os
import threading
import time
from email.utils import formatdate

import pytest

from seo_pipeline.config.deploy import Hook
from seo_pipeline.destinations import hooks
from seo_pipeline.domain.calls import CallFailed
from seo_pipeline_tests.support.receiver import Receiver

PAYLOAD = {"event": "deploy", "site": "towns", "deploy_id": "abc", "added": ["x" * 1_000_000]}


@pytest.fixture
def receiver(tmp_path):
    with Receiver(tmp_path) as receiver:
        os.environ["HOOK"] = f"{receiver.url}/hush"
        yield receiver


def failure(directory, **hook):
    with pytest.raises(CallFailed) as caught:
        settings = hook if "kind" in hook else {"kind": "webhook", "url_env": "HOOK", **hook}
        hooks.call(Hook(**settings), "abc", PAYLOAD, directory, ["HOOK"])
    assert "hush" not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "the environment variable HOOK is not set"),
        ("hush", "is not an http(s) URL"),
        ("http://127.0.0.1:hush/", "is not an http(s) URL"),
    ],
)
def test_a_missing_or_bad_url_is_not_worth_repeating(tmp_path, url, cause):
    os.environ["HOOK"] = url
    error = failure(tmp_path)
    assert cause in str(error)
    assert not error.transient


def test_a_silent_server_is_worth_repeating(receiver, tmp_path):
    answered = threading.Event()
    receiver.answers["/hush"] = [lambda: answered.wait() and None]
    error = failure(tmp_path, timeout="100ms")
    answered.set()
    assert (str(error), error.transient) == ("no answer within 0.1 s", True)


@pytest.mark.parametrize(
    ("header", "seconds"), [("7", 7), ("-1", None), ("nan", None), ("soon", None), ("inf", 86400)]
)
def test_retry_after_in_seconds(receiver, tmp_path, header, seconds):
    receiver.answers["/hush"] = [(429, {"Retry-After": header})]
    assert failure(tmp_path).retry_after == seconds


def test_retry_after_as_a_date(receiver, tmp_path):
    receiver.answers["/hush"] = [(503, {"Retry-After": formatdate(time.time() + 7200)})]
    assert failure(tmp_path).retry_after == pytest.approx(7200, abs=600)


def test_a_command_may_ignore_its_input_but_must_exist(tmp_path):
    hooks.call(Hook(kind="command", argv=["touch", "ran"]), "abc", PAYLOAD, tmp_path, [])
    assert (tmp_path / "ran").exists()
    error = failure(tmp_path, kind="command", argv=["./absent"])
    assert ("No such file" in str(error), error.transient) == (True, False)

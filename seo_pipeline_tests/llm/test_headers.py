"""Waits and limits in every form that servers write them."""

import pytest

from seo_pipeline.llm.headers import LONGEST_RESET, LONGEST_RETRY_AFTER, quota_of, retry_after_of
from seo_pipeline.llm.protocol import Quota

RESETS = {"x-ratelimit-reset-requests": "20ms", "x-ratelimit-reset-tokens": "0m7.5s"}


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "1", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Wed, 01 Jan 2020 00:00:30 GMT"}, 30),
        ({"retry-after": "Tue, 31 Dec 2019 00:00:00 GMT"}, None),
        ({"retry-after": "86400"}, LONGEST_RETRY_AFTER),
        ({"retry-after": "3", **RESETS}, 3),
        ({"retry-after": "0", **RESETS}, 0.02),
        ({"x-ratelimit-remaining-tokens": "0", **RESETS}, 7.5),
        ({"x-ratelimit-reset-requests": "5h6m0s"}, LONGEST_RESET),
        ({"x-ratelimit-reset-requests": "1577836809"}, 9),
        ({"anthropic-ratelimit-output-tokens-reset": "2020-01-01T00:00:12Z"}, 12),
    ],
)
def test_the_wait(headers, seconds):
    assert retry_after_of({"date": "Wed, 01 Jan 2020 00:00:00 GMT", **headers}) == seconds


@pytest.mark.parametrize("value", ["-1", "0", "0s", "-1s", "nan", "inf", "", "soon"])
def test_nonsense_is_ignored(value):
    names = "retry-after", "retry-after-ms", "date", "x-ratelimit-limit-tokens", *RESETS
    headers = dict.fromkeys(names, value)
    assert (retry_after_of(headers), quota_of(headers)) == (None, Quota())

"""The model server's quota, on which the claims about pacing rest."""

import pytest

from seo_pipeline_tests.support.model_server import WINDOWS, count_tokens, default_reply


def admitted(limit, cost, times):
    count = 0
    for now in times:
        if not limit.wait(cost, now):
            limit.take(cost, now)
            count += 1
    return count


@pytest.mark.parametrize("window", WINDOWS.values())
class TestQuota:
    def test_a_burst_gets_one_seconds_allowance(self, window):
        assert admitted(window(600), 1, [0] * 50) == 10

    @pytest.mark.parametrize(("per_minute", "cost"), [(600, 1), (90, 1), (6, 1), (6000, 500)])
    def test_a_flood_gets_the_quota_and_no_more(self, window, per_minute, cost):
        calls = admitted(window(per_minute), cost, [tick / 128 for tick in range(128 * 120)])
        assert calls * cost == pytest.approx(2 * per_minute, rel=0.02)

    def test_even_pacing_is_never_refused(self, window):
        assert admitted(window(480), 1, [tick / 8 for tick in range(480)]) == 480


def test_the_default_reply_follows_the_prompt_and_fits():
    assert default_reply("York", 100) == default_reply("York", 100) != default_reply("Bath", 100)
    assert 20 < count_tokens(default_reply("York", 100)) < 65

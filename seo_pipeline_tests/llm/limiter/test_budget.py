"""The budget's pacing against a simulated provider, on a simulated clock."""

import pytest

from seo_pipeline.llm.limiter.budget import Budget, Rates


def send(budget, now, configured, tokens=0, ordinary=True, reserve=0.0, burst=1):
    turn = budget.next_turn(now, configured, ordinary=ordinary, burst=burst)
    budget.charge(turn, configured, Rates(1, tokens), ordinary=ordinary, reserve=reserve)
    return turn


def sent_within(seconds, configured, **options):
    budget, now, sent = Budget(), 1.0, 0
    while (now := send(budget, now, configured, **options)) < 1 + seconds:
        sent += 1
    return sent


def test_the_tighter_of_requests_and_tokens_sets_the_pace():
    assert sent_within(60, Rates(600, 1_000_000), tokens=100) == pytest.approx(588, abs=1)
    assert sent_within(60, Rates(600, 10_000), tokens=100) == pytest.approx(98, abs=1)


def test_the_reserve_is_only_for_retries():
    assert sent_within(60, Rates(600, None), reserve=0.5) == pytest.approx(294, abs=1)
    assert sent_within(60, Rates(600, None), reserve=0.5, ordinary=False) == pytest.approx(
        588, abs=1
    )


def test_a_burst_goes_at_once_and_no_more():
    budget = Budget()
    turns = [send(budget, 1, Rates(60, None), burst=3) for _ in range(4)]
    assert turns == pytest.approx([1, 1, 1, 2], abs=0.1)


def test_a_call_larger_than_a_minutes_tokens_goes_and_is_settled_by_real_use():
    budget, configured = Budget(), Rates(None, 600)
    assert send(budget, 1, configured, tokens=6000) == 1
    budget.charge(2, configured, Rates(None, -5900), ordinary=True, reserve=0)
    assert send(budget, 2, configured) == pytest.approx(11.2, abs=0.1)


@pytest.mark.parametrize("configured", [Rates(1200, None), Rates(6000, None), Rates(None, None)])
def test_it_finds_a_real_limit_of_600_that_nothing_states(configured):
    budget, now, bucket, refilled, accepted, refused = Budget(), 1.0, 10.0, 1.0, 0, 0
    budget.latency = 0.05
    while now < 600:
        now = send(budget, now + 0.001, configured)
        bucket, refilled = min(10, bucket + (now - refilled) * 10), now
        if bucket >= 1:
            bucket, accepted = bucket - 1, accepted + 1
            budget.note_reply(0.05, 1, 1)
        else:
            refused += 1
            budget.slow_down(now + 0.0005, now, 1, configured)
    assert accepted > 0.9 * 6000
    assert refused < 0.01 * accepted


def test_an_outage_is_waited_out_and_cuts_the_rate_only_once():
    budget, configured, now = Budget(), Rates(600, None), 1.0
    waits = []
    for _ in range(8):
        budget.slow_down(now + 0.01, now, None, configured)
        waits.append(budget.hold_until - now)
        now = budget.hold_until
    assert waits == sorted(waits)
    assert waits[0] >= 0.5
    assert budget.share == 0.7
    assert budget.current_share(now + 120) == 1


def test_a_lower_stated_limit_replaces_the_configured_one_and_a_higher_does_not():
    budget = Budget()
    budget.note_limits(1, Rates(600, 1000), Rates(300, 5000))
    assert budget.limits(Rates(600, 1000), 2) == Rates(300, 1000)

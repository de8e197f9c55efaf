"""What the limiter charges, and when it stops a model, with answers made by hand."""

from datetime import UTC, datetime

import pytest

from seo_pipeline.config.models import Model
from seo_pipeline.domain.events import EventBuffer
from seo_pipeline.domain.failures import Failure
from seo_pipeline.domain.metrics import MetricBuffer
from seo_pipeline.llm.limiter.blame import FEW_REFUSALS, MANY_REFUSALS
from seo_pipeline.llm.limiter.budget import Budget
from seo_pipeline.llm.limiter.calls import Call, Flawed, SectionRequest, Stopped
from seo_pipeline.llm.limiter.limiter import Limiter
from seo_pipeline.llm.protocol import Failed, Refused, Reply, Throttled, Usage

GOOD = Reply("York.", None, Usage(10, 50))
ALL_THINKING = Reply("", "all_thinking", Usage(10, 100))
REFUSED = Refused("HTTP 403", "the key")
HIGHEST_COST = 10 + 2 * 100


class Desk:
    """One budget, where a token of input costs 1 and one of output 2."""

    def __init__(self, cap=None, **prices):
        self.budget, self.now, self.made = Budget(), 1000.0, 0
        prices = {name: 1e6 * price for name, price in {"input": 1, "output": 2, **prices}.items()}
        self.model = Model(
            provider="openai",
            model="m",
            base_url="http://127.0.0.1",
            price_per_million_tokens=prices,
            max_spend_per_day=cap,
        )

    def limiter(self, worker):
        self.now += 0.001
        today = datetime.fromtimestamp(self.now, UTC)
        return Limiter({"w": self.budget}, worker, self.now, today, MetricBuffer(), EventBuffer())

    def send(self, worker="a", key=None, section="intro"):
        self.made += 1
        request = SectionRequest(
            section,
            key or str(self.made),
            "w",
            "12345678",
            100,
            limit_setting=f"{section}.max_tokens",
        )
        call = Call(request, self.model, 1, ordinary=True)
        return call if self.limiter(worker).grant(call) is True else None

    def flood(self):
        return [(worker, call) for worker in "ab" * 8 if (call := self.send(worker))]

    def settle(self, call, answer, worker="a"):
        call.answer = answer
        return self.limiter(worker).settle(call)

    def ask(self, answer, **request):
        return self.settle(self.send(**request), answer)


@pytest.mark.parametrize(
    ("answer", "cost"),
    [
        (GOOD, 110),
        (Reply("York.", None, Usage(100, 1, cached=60, cache_written=30)), 10 + 6 + 30 + 2),
        (Reply("", "filtered", Usage(10, 7)), 24),
        (Reply("", "oversized", Usage()), HIGHEST_COST),
        (Failed("garbled", True, usage=Usage(10, 7)), 24),
        (Throttled(1, usage=Usage(10)), 10),
        (Failed("timed out", True, lost=True), HIGHEST_COST),
        (Failed("HTTP 500", True), 0),
        (Throttled(1), 0),
        (None, 0),
    ],
)
def test_the_day_is_charged_what_was_billed(answer, cost):
    desk = Desk(cached_input=0.1)
    desk.ask(answer)
    assert (desk.budget.spent_today, desk.budget.committed) == (pytest.approx(cost), 0)


def test_a_call_is_not_sent_if_writing_the_cache_could_pass_the_cap():
    assert Desk(cap=HIGHEST_COST).send()
    assert not Desk(cap=HIGHEST_COST, cache_write=1.25).send()


@pytest.mark.parametrize("cap", [20_000, 500_000])
def test_thinking_beyond_max_tokens_passes_no_cap_from_the_first_call(cap):
    desk, reply = Desk(cap), Reply("York.", None, Usage(10, 3050, thinking=3000, unlisted=3000))
    while sent := desk.flood():
        for worker, call in sent:
            desk.settle(call, reply, worker)
    assert cap - 6210 < desk.budget.spent_today <= cap
    assert desk.budget.stopped_for_spend


def test_a_model_that_keeps_to_max_tokens_gets_every_call_that_fits():
    desk = Desk(cap=12 * 110 + 5 * HIGHEST_COST)
    for _ in range(12):
        desk.ask(GOOD)
    assert len(desk.flood()) == 5


def test_calls_in_flight_near_the_cap_grow_with_the_replies():
    desk, rounds = Desk(cap=20_000), []
    for _ in range(11):
        rounds.append(len(sent := desk.flood()))
        for worker, call in sent:
            desk.settle(call, GOOD, worker)
    assert rounds == [1, 1, 1, 1, 2, 3, 4, 6, 9, 14, 16]


def test_one_very_long_thought_does_not_stop_the_next_day():
    desk = Desk(cap=1000)
    desk.ask(Reply("York.", None, Usage(10, 9000)))
    assert not desk.send()
    desk.now += 86400
    assert desk.send()


def test_a_dead_workers_call_counts_in_full_unless_it_is_settled_after_all():
    desk = Desk()
    call = desk.send()
    desk.budget.write_off(alive=set())
    assert (desk.budget.spent_today, desk.budget.calls_in_flight) == (HIGHEST_COST, 0)
    desk.settle(call, GOOD)
    assert desk.budget.spent_today == 110


def test_a_model_that_only_thinks_stops_and_is_rarely_tried():
    desk = Desk()
    first, _, third = (desk.ask(ALL_THINKING) for _ in range(3))
    assert isinstance(first, Flawed) and isinstance(third, Stopped)
    assert "raise intro.max_tokens" in third.reason and "models.w.options" in third.reason
    assert not desk.budget.stopped_for_spend
    desk.now += 600
    assert not desk.send()
    desk.now += 3600
    assert isinstance(desk.ask(ALL_THINKING), Flawed) and desk.budget.stopped
    desk.now += 3600
    assert desk.ask(GOOD) == "York." and not desk.budget.stopped


def test_odd_pages_do_not_stop_a_model_that_works_for_the_others():
    desk = Desk()
    for answer in [GOOD] * 8 + [ALL_THINKING] * 6:
        desk.ask(answer)
    assert not desk.budget.stopped


def test_a_good_reply_in_flight_shows_that_the_first_pages_were_odd():
    desk = Desk()
    slow, of_another_section = desk.send(), desk.send(section="faq")
    for _ in range(3):
        desk.ask(ALL_THINKING)
    desk.settle(of_another_section, GOOD)
    assert desk.budget.stopped
    desk.settle(slow, GOOD)
    assert not desk.budget.stopped


def test_a_section_that_only_thinks_goes_alone_after_another_resumes_the_model():
    desk = Desk()
    for _ in range(3):
        desk.ask(ALL_THINKING)
    desk.now += 3600
    desk.ask(GOOD, section="faq")
    assert len(desk.flood()) == 1


def refused(desk, **request):
    call = desk.send(**request)
    assert desk.settle(call, REFUSED) is None
    return call


def test_quick_refusals_wait_for_a_slow_reply_and_then_fail_alone():
    desk = Desk()
    slow = desk.send()
    odd = [refused(desk) for _ in range(FEW_REFUSALS)]
    assert not desk.send() and desk.limiter("a").decide(odd[0]) is None
    desk.settle(slow, GOOD)
    assert desk.limiter("a").grant(odd[0]) is False  # the key may have been revoked since
    desk.ask(GOOD)
    assert all(desk.limiter("a").grant(call) is True for call in odd)
    assert desk.settle(odd.pop(), GOOD) == "York."
    for call in odd:
        assert "refused this prompt" in desk.settle(call, REFUSED).errors["sections.intro"]
    assert not desk.budget.stopped


@pytest.mark.parametrize(("replies", "refusals"), [(0, FEW_REFUSALS), (20, MANY_REFUSALS)])
def test_a_bad_parameter_or_a_revoked_key_stops_the_model_and_fails_nothing(replies, refusals):
    desk = Desk()
    for _ in range(replies):
        desk.ask(GOOD)
    held = [refused(desk) for _ in range(refusals - 1)]
    desk.ask(GOOD, section="faq")
    assert isinstance(desk.ask(REFUSED), Stopped) and not desk.send()
    assert all(isinstance(desk.limiter("a").grant(call), Stopped) for call in held)


def test_prompts_that_stopped_the_model_fail_once_another_has_resumed_it():
    desk, keys = Desk(), "abcde"
    for key in keys:
        desk.ask(REFUSED, key=key)
    assert desk.budget.stopped
    desk.now += 300
    refused(desk, key="a")
    desk.ask(GOOD)
    assert all(isinstance(desk.ask(REFUSED, key=key), Failure) for key in keys)
    assert not desk.budget.stopped


@pytest.mark.parametrize(
    ("last", "pause", "result"), [(2, 0, Failure), (3, 0, Stopped), (1, 3600, Stopped)]
)
def test_the_last_prompts_fail_only_if_they_are_few_and_the_setup_worked_lately(
    last, pause, result
):
    desk = Desk()
    slow = desk.send()
    held = [refused(desk) for _ in range(last)]
    desk.settle(slow, GOOD)
    desk.now += pause
    assert all(isinstance(desk.limiter("a").decide(call), result) for call in held)


def test_a_stop_for_a_lone_prompt_holds_back_no_other():
    desk = Desk()
    assert isinstance(desk.limiter("a").decide(refused(desk, key="odd")), Stopped)
    assert not desk.send(key="odd")
    assert desk.ask(GOOD, section="faq") == "York." and not desk.budget.stopped

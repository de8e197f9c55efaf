import pytest
from dagster import ScheduleDefinition
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from seo_pipeline.config.schedules import Schedules


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (None, "0 3 * * *"),
        ("off", False),
        (False, False),
        ("@daily", "0 0 * * *"),
        (" */15  8-18 * * MON-FRI", "*/15 8-18 * * mon-fri"),
        ("0 0 29 2 *", "0 0 29 2 *"),
    ],
)
def test_a_schedule_is_cron_or_off(written, meant):
    schedules = Schedules(refresh=written)
    assert schedules.refresh == meant
    assert Schedules(**schedules.model_dump(mode="json")) == schedules


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("nightly", "five cron fields"),
        ("0 0 3 * * *", "five cron fields"),
        ("0 24 * * *", "hour must be from 0 to 23"),
        ("*/0 * * * *", "minute"),
        ("0 0 lw * *", "day must be from 1 to 31, not 'lw'"),
        ("0 5-3 * * *", "hours '5-3' run backwards"),
        ("0 0 30 feb *", "never comes"),
        ("0 0 30 feb mon", "never comes"),
    ],
)
def test_a_bad_schedule_is_explained(written, cause):
    with pytest.raises(ValidationError, match=cause):
        Schedules(refresh=written)


FIELD = st.sampled_from(["*", "*", "1", "2", "07", "*/5", "1-5", "2-2", "3/2", "1,2-6/2"])


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.tuples(
        FIELD, FIELD, FIELD | st.just("31"), FIELD | st.just("feb"), FIELD | st.just("sun-sat")
    )
)
def test_dagster_takes_every_schedule_that_we_do(fields):
    try:
        cron = Schedules(refresh=" ".join(fields)).refresh
    except ValidationError:
        return
    assert ScheduleDefinition(job_name="any", cron_schedule=cron).cron_schedule == cron

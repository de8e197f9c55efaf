"""Which broker URLs are taken, and what is said of the others."""

import pytest

from seo_pipeline.config.services import broker_url
from seo_pipeline.config.variables import BROKER_VARIABLE, DATABASE_VARIABLE
from seo_pipeline.domain.errors import InputError

GOOD = "redis://:hunter2@broker.invalid:6379/1"


@pytest.fixture(autouse=True)
def _on_postgresql(monkeypatch):
    monkeypatch.setenv(DATABASE_VARIABLE, "postgresql://database.invalid/pages")


@pytest.mark.parametrize(
    "url", [GOOD, "redis://broker.invalid", "rediss://broker.invalid/0?ssl_cert_reqs=required", ""]
)
def test_a_redis_url_is_taken_and_a_blank_is_none(monkeypatch, url):
    monkeypatch.setenv(BROKER_VARIABLE, url)
    assert broker_url() == (url or None)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({BROKER_VARIABLE: "amqp://me:hunter2@broker.invalid"}, "is not like redis://"),
        ({BROKER_VARIABLE: "redis://:hunter2@/0"}, "is not like redis://"),
        ({BROKER_VARIABLE: "redis://me:hunter2/x@broker.invalid"}, "percent-encode"),
        ({BROKER_VARIABLE: f"{GOOD}\n"}, "is not like redis://"),
        ({BROKER_VARIABLE: "rediss://:hunter2@broker.invalid"}, "ssl_cert_reqs"),
        ({DATABASE_VARIABLE: ""}, "cannot share SQLite"),
        ({"CELERY_BROKER_URL": "redis://:hunter2@other.invalid"}, "would use CELERY_BROKER_URL"),
    ],
)
def test_a_refusal_names_the_cause_and_not_the_password(monkeypatch, settings, cause):
    for name, value in ({BROKER_VARIABLE: GOOD} | settings).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause) as refusal:
        broker_url()
    assert "hunter2" not in str(refusal.value)

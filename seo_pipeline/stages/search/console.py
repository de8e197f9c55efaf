"""The reader of `search.console`."""

from seo_pipeline.search.console_client import ConsoleClient, QuotaSpent
from seo_pipeline.stages.search.console_index import inspect_sample, submit_sitemap
from seo_pipeline.stages.search.console_traffic import read_traffic
from seo_pipeline.stages.search.outcome import Outcome
from seo_pipeline.stages.search.recorder import Recorder

_QUOTA_WAIT = 900.0
"""Google advises this for its load quota."""


def read(recorder: Recorder, outcome: Outcome) -> None:
    worker, config = recorder.worker, recorder.worker.site.config
    settings = config.search.console
    assert settings
    client = ConsoleClient(settings, config.base_url, worker.clock)
    try:
        read_traffic(client, settings, recorder, outcome)
        if settings.submit_sitemap:
            submit_sitemap(client, settings, recorder, outcome)
        inspect_sample(client, settings, recorder, outcome)
    except QuotaSpent as spent:
        with worker.read() as tx:
            outcome.resumes_at = tx.now + (spent.wait or _QUOTA_WAIT)

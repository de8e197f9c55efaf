"""The reference of the console's `/metrics`."""

import re
from collections.abc import Iterator

from manual.reference.markdown import heading, item
from seo_pipeline.console.metrics import METRICS

_INTRODUCTION = """# Metrics

The console's `/metrics` has these, prefixed `seo_pipeline_` and labelled by `site`."""
_HEADINGS = {"gauge": "Gauges", "counter": "Counters", "summary": "Summaries"}


def page() -> Iterator[str]:
    yield _INTRODUCTION
    for wanted, title in _HEADINGS.items():
        yield heading(title)
        for name, kind, meaning, place in METRICS:
            if kind == wanted:
                labels = ",".join(re.findall(r"{(\w+)}", place))
                suffix = "_total" * (kind == "counter") + (labels and f"{{{labels}}}")
                yield item(name + suffix, f"{meaning}.")

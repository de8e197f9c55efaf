"""The reference of what Dagster is given, from the definitions of a site that has it all."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from manual.reference.markdown import codes, heading, item, summary
from seo_pipeline import build_definitions
from seo_pipeline.orchestration.selection import SELECTION_KEY, Selection

_INTRODUCTION = """# Dagster definitions

SITE is the site's name, with `_` for `-` outside asset keys. `poll`, `search` and the asset
`refresh` exist only where a site uses them."""
_SITE = """
name: SITE
base_url: https://site.example
search: {logs: access.log}
models: {writer: {provider: openai, model: any}}
page_types:
  TYPE:
    source: {url_env: NAME}
    key: id
    url: /
    title: Title
    description: Description
    template: page.html
    sections: {intro: {model: writer, prompt: intro.txt}}
    refresh_after: 90d
"""


def page() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        Path(folder, "site.yaml").write_text(_SITE, encoding="utf-8")
        definitions: Any = build_definitions(Path(folder))
    graph = definitions.resolve_asset_graph()
    yield _INTRODUCTION
    yield heading("Assets and their checks")
    for key in graph.toposorted_asset_keys:
        yield _item(key.to_user_string(), graph.get(key).description)
        for check in sorted(graph.get(key).check_keys):
            yield _item(check.name, graph.get_check_spec(check).description, depth=1)
    assets = [summary(asset.description, str(asset.key)) for asset in graph.asset_nodes]
    plain = [job.name for job in definitions.jobs if any(own in job.description for own in assets)]
    yield heading("Jobs")
    yield f"These each run one asset: {codes(plain)}.\n"
    yield from (
        _item(job.name, job.description) for job in definitions.jobs if job.name not in plain
    )
    yield heading("Sensors")
    yield from (_item(sensor.name, sensor.description) for sensor in definitions.sensors)
    yield heading("Schedules")
    names = codes(schedule.name for schedule in definitions.schedules)
    yield f"{names}. [`schedules`](site-yaml.md#schedules) times them."
    yield heading("Run config")
    yield f"The resources are {codes(definitions.resources)}.\n"
    yield item(f"resources.{SELECTION_KEY}.config", f"{codes(Selection.model_fields)}.")
    ops = {op.name: op for job in definitions.resolve_all_job_defs() for op in job.all_node_defs}
    for name, op in sorted(ops.items()):
        if keys := getattr(op.config_schema.config_type, "fields", None):
            yield item(f"ops.{name}.config", f"{codes(keys)}.")


def _item(name: str, description: str | None, depth: int = 0) -> str:
    first_sentence = re.split(r"(?<=\.) ", summary(description, name))[0]
    return item(name, first_sentence, depth=depth)

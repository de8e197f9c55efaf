"""Every public name, as docs/compatibility.md lists them."""

import csv
import inspect
import json
import os
import re
from contextlib import closing
from dataclasses import fields, is_dataclass

from typer.main import get_command

import seo_pipeline
from seo_pipeline.cli import app
from seo_pipeline.cli.output import Exit
from seo_pipeline.config.json_schema import site_schema
from seo_pipeline.config.project import load_project
from seo_pipeline.config.variables import VARIABLES
from seo_pipeline.console.app import ROUTES
from seo_pipeline.console.metrics import METRICS
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.released.template_names import template_names
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.projects import TestProject

PUBLIC_ROUTES = {"/", "/metrics", "/sites/{site}/", "/sites/{site}/pages", "/sites/{site}/review"}
JSON = "json "
"""The names that begin so are `json_fields`, which take the whole site's story to find."""

_BY_NAME = {
    *("sites", "locales", "models", "throttling", "page_types", "sources", "search_rules"),
    *("by_type", "by_locale", "by_partition", "time_in_state", "time_in_state.*"),
    *("reservation_latency", "stages", "stages.*", "sections"),
}
_OPAQUE = {
    *("jobs", "depth", "causes", "fallbacks", "fates", "counts", "errors", "waiting_for"),
    *("findings_by_check", "in_review_by_check", "failures_by_class", "retries_by_class"),
    *("oldest_eligible_seconds", "backpressure", "detail", "row", "structured_data"),
    *("findings", "outcomes", "prompts", "rows[]"),
}
"""These mappings' keys are data, or depend on the moment, and hold no field."""


def public_names(project):
    """Of a `TestProject` that has not been run yet. It makes other projects beside that one."""
    names = {
        *(f"variable {name}" for name in VARIABLES),
        *(f"exit code {int(code)}" for code in Exit),
        *_metrics(),
        *template_names(project.directory.with_name("templates")),
        *_exports_and_hooks(project.directory.with_name("export")),
        *_commands(get_command(app), "seo-pipeline"),
        *_settings(),
        *_python(),
        *_dagster(project.directory.with_name("polled")),
        *(f"console {verb} {path}" for verb, path, _ in ROUTES if path in PUBLIC_ROUTES),
    }
    for words in (["plan"], ["run"], ["status"]):
        names.update(f"{words[0]} --json {key}" for key in command(project, *words, "--json").site)
    return names


def json_fields(reports):
    """Of the `(command, report)` pairs of the whole site's story."""
    return {f"{JSON}{name} {path}" for name, report in reports for path in _paths(report)}


def _paths(value, path="", parent=None):
    """Name every field. `*` is any key that is data, such as a site's name, and `[]` any item."""
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{path}[]", f"{parent}[]")
    elif isinstance(value, dict) and parent not in _OPAQUE:
        for key, inner in value.items():
            name = "*" if parent in _BY_NAME else key
            place = f"{path}.{name}".removeprefix(".")
            yield from () if name == "*" else [place]
            yield from _paths(inner, place, f"{parent}.*" if name == "*" else key)


def _metrics():
    for name, kind, _, place in METRICS:
        metric = f"metric seo_pipeline_{name}{'_total' * (kind == 'counter')}"
        yield f"{metric} {kind}"
        yield from (f"{metric} {label}" for label in re.findall("{.*?}", place))


def _exports_and_hooks(folder):
    atlas = Atlas(folder)
    atlas.rows = atlas.rows[:1]
    atlas.config["locales"] = {"de": {}}
    atlas.config["destination"] = {"path": "public", "format": "json"}
    atlas.config["page_types"]["city"]["image"] = {"url": "https://a.example/a.png", "alt": "A"}
    script = 'cat > "$SEO_PIPELINE_EVENT.json"; env > hook.env'
    hook = {"kind": "command", "argv": ["sh", "-c", script], "events": ["deploy", "paused"]}
    atlas.config["deploy"] = {"hooks": [hook]}
    atlas.save()
    with closing(Driver(folder)) as driver:
        driver.run()
    assert command(atlas, "pause", "--reason", "A check").code == 0
    for file in atlas.public.rglob("*.json"):
        yield from (f"export {path}" for path in _paths(json.loads(file.read_text())))
    for event in hook["events"]:
        sent = json.loads((folder / f"{event}.json").read_text())
        yield from (f"hook {event} {path}" for path in _paths(sent))
    given = re.findall(r"(?m)^SEO_PIPELINE_\w+", (folder / "hook.env").read_text())
    yield from (f"hook variable {name}" for name in set(given) - os.environ.keys())
    header = command(atlas, "pages", "list", "--csv").out.lstrip("\ufeff").splitlines()
    yield from (f"pages list --csv {column}" for column in next(csv.reader(header)))


def _commands(group, prefix):
    yield from (f"{prefix} {flag}" for own in group.params for flag in own.opts if flag[0] == "-")
    for name, one in getattr(group, "commands", {}).items():
        yield f"{prefix} {name}"
        yield from _commands(one, f"{prefix} {name}")


def _settings():
    schema = site_schema()

    def keys(node, path):
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        for name, inner in node.get("properties", {}).items():
            yield f"{path}{name}"
            yield from keys(inner, f"{path}{name}.")
        for inner in node.get("anyOf", ()):
            yield from keys(inner, path)
        for inner in (node.get("items"), node.get("additionalProperties")):
            if isinstance(inner, dict):
                yield from keys(inner, f"{path}*.")

    return keys(schema, "site.yaml ")


def _python():
    for name in seo_pipeline.__all__:
        thing = getattr(seo_pipeline, name)
        yield f"python {name}"
        if is_dataclass(thing):
            places = [field.name for field in fields(thing)]
        elif inspect.isfunction(thing):
            places = list(inspect.signature(thing).parameters)
        else:
            places = getattr(thing, "_fields", ())
        yield from (f"python {name} {at} {one}" for at, one in enumerate(places) if one != "after")
    for name in seo_pipeline.Destination.__abstractmethods__:
        parameters = inspect.signature(getattr(seo_pipeline.Destination, name)).parameters
        yield f"python Destination.{name}({', '.join(parameters)})"


def _dagster(folder):
    """Of a project with a source of search figures and a polled table, which add names."""
    polled = TestProject(folder)
    polled.config["page_types"]["region"]["source"] = {"url_env": "REGIONS_URL"}
    polled.config["search"] = {"logs": "access.log"}
    polled.save()
    definitions = definitions_of(load_project(polled.directory))
    graph = definitions.resolve_asset_graph()
    yield from (f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"check {key.name}" for key in graph.asset_check_keys)
    yield from (
        f"partitions {own.partitions_def.name}" for own in graph.asset_nodes if own.is_partitioned
    )
    for kind in ("jobs", "sensors", "schedules"):
        yield from (f"{kind[:-1]} {one.name}" for one in getattr(definitions, kind))
    yield from (f"resource {name}" for name in definitions.resources)
    for job in definitions.resolve_all_job_defs():
        if not job.name.startswith("__"):
            yield from (f"tag {job.name} {key}={job.tags[key]}" for key in {"stage"} & {*job.tags})
            yield from (f"run config {path}" for path in _config(job.run_config_schema.config_type))


def _config(kind, path=""):
    """Name the run config of our own ops and resources, and the choices of each."""
    kind = getattr(kind, "inner_type", kind)
    yield from (f"{path}={value}" for value in getattr(kind, "config_values", ()))
    for name, field in getattr(kind, "fields", {}).items():
        place = f"{path}.{name}".removeprefix(".")
        if re.match(r"(ops|resources)(\.(seo_|towns_)\w+(\.config.*)?)?$", place):
            yield from [place] if ".config." in place else ()
            yield from _config(field.config_type, place)

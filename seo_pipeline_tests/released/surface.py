"""Every public name, as docs/compatibility.md lists them."""

import inspect
from dataclasses import fields, is_dataclass

from typer.main import get_command

import seo_pipeline
from seo_pipeline.cli import app
from seo_pipeline.config.json_schema import site_schema
from seo_pipeline.config.project import load_project
from seo_pipeline.console.app import ROUTES
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.support.commands import command

PUBLIC_ROUTES = {"/", "/metrics", "/sites/{site}/", "/sites/{site}/pages", "/sites/{site}/review"}


def public_names(project):
    """Of a `TestProject` that has not been run yet."""
    names = {
        *_commands(get_command(app), "seo-pipeline"),
        *_settings(),
        *_python(),
        *_dagster(project),
        *(f"console {verb} {path}" for verb, path, _ in ROUTES if path in PUBLIC_ROUTES),
    }
    for words in (["plan"], ["run"], ["status"]):
        names.update(f"{words[0]} --json {key}" for key in command(project, *words, "--json").site)
    return names


def _commands(group, prefix):
    for name, one in group.commands.items():
        yield f"{prefix} {name}"
        for parameter in one.params:
            yield from (f"{prefix} {name} {flag}" for flag in parameter.opts if flag[0] == "-")
        if hasattr(one, "commands"):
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


def _dagster(project):
    definitions = definitions_of(load_project(project.directory))
    graph = definitions.resolve_asset_graph()
    yield from (f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"check {key.name}" for key in graph.asset_check_keys)
    for kind in ("jobs", "sensors", "schedules"):
        yield from (f"{kind[:-1]} {one.name}" for one in getattr(definitions, kind))
    yield from (f"resource {name}" for name in definitions.resources)

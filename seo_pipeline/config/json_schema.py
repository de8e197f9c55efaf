"""`site.yaml` as a JSON Schema, for editors. The models' own checks go further."""

from pkgutil import resolve_name
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import CoreSchema, core_schema

from seo_pipeline.config.checks import Checks, Level, OwnCheck
from seo_pipeline.config.descriptions import description, written_default
from seo_pipeline.config.destinations import KINDS, CustomSettings
from seo_pipeline.config.environments import Environment, Environments
from seo_pipeline.config.site import SiteConfig

FILE_NAME = "site.schema.json"
MODELINE = f"# yaml-language-server: $schema={FILE_NAME}"

_SWITCH = {"enum": [True, False, "yes", "no", "on", "off"]}


class _AsWritten(GenerateJsonSchema):
    """Without the models' titles and defaults, which are in Python's terms."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written, model = super().model_schema(schema), schema["cls"]
        written.pop("description", None)  # a class's docstring is for maintainers
        for name, field in model.model_fields.items():
            written["properties"][field.alias or name] |= _described(model, name)
        return written

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return dict(_SWITCH)

    def function_plain_schema(self, schema: CoreSchema) -> JsonSchemaValue:
        return {}


def _described(model: type[BaseModel], name: str) -> dict[str, str]:
    text, default = description(model, name), written_default(model, name)
    return {"description": f"{text}\n\nDefault: `{default}`." if default else text}


def _or(schema: dict[str, Any], *others: dict[str, Any]) -> dict[str, Any]:
    described = {"description": schema.pop("description")} if "description" in schema else {}
    return {"anyOf": [schema, *others], **described}


def site_schema() -> dict[str, Any]:
    destinations = [*map(resolve_name, KINDS.values()), CustomSettings]
    models = [(model, "validation") for model in (SiteConfig, OwnCheck, *destinations)]
    _, document = models_json_schema(models, schema_generator=_AsWritten)  # type: ignore[arg-type]
    known = document["$defs"]

    def also_takes(model: str, key: str, *short_forms: dict[str, Any]) -> None:
        properties = known[model]["properties"]
        properties[key] = _or(properties[key], *short_forms)

    also_takes("SiteConfig", "home", _SWITCH)
    also_takes("SiteConfig", "not_found", _SWITCH)
    also_takes("SiteConfig", "redirects", {"type": "string"})
    also_takes("SiteConfig", "locales", {"type": "array", "items": {"type": "string"}})
    for owner in ("PageType", "Search"):
        also_takes(owner, "source", {"type": "string"})
    tables = known["SiteConfig"]["properties"]["tables"]
    tables["additionalProperties"] = _or(tables["additionalProperties"], {"type": "string"})
    del known["NamedTable"]["properties"]["table"]
    also_takes("S3Settings", "cache_control", {"type": "string"})
    also_takes("PageList", "match", {"type": ["string", "integer", "array"]})
    for owner in ("PageType", "OneOff"):
        also_takes(owner, "image", {"type": "string"})
    for owner in ("PageType", "Home"):
        also_takes(owner, "children", _SWITCH)
    for check in Checks.model_fields:
        also_takes("Checks", check, {"enum": list(get_args(Level))}, _SWITCH)
    for model in known.values():
        if "severity" in model["properties"]:
            also_takes(model["title"], "severity", {"const": False})
    known["CustomSettings"]["properties"]["kind"]["pattern"] = r"^[\w.]+:\w+$"
    site = known.pop("SiteConfig")
    kinds = [{"$ref": f"#/$defs/{model.__name__}"} for model in destinations]
    site["properties"]["destination"]["anyOf"] = kinds
    own = {key: site["properties"][key] for key in Environment.model_fields}
    own["destination"] = {"type": "object"}  # it is merged over production's
    block = {
        "properties": {key: own[key] | _described(Environment, key) for key in own},
        "required": ["base_url", "destination"],
        "additionalProperties": False,
    }
    site["properties"]["environments"] = {
        "type": "object",
        "additionalProperties": block,
        **_described(Environments, "environments"),
    }
    return {"$schema": _AsWritten.schema_dialect, **site, "title": "site.yaml", "$defs": known}

"""Turn a table into thousands of web pages and keep them true.

The names here are the public API. Each is imported on first use, since every command imports this
package and most have no need of Dagster.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seo_pipeline.content.checks import CheckedPage, Finding
    from seo_pipeline.destinations.protocol import (
        Conflict,
        Destination,
        DestinationError,
        Document,
        Held,
        Location,
        Outcome,
        Refused,
    )
    from seo_pipeline.orchestration.component import SeoPipelineComponent
    from seo_pipeline.orchestration.definitions import build_definitions

__all__ = [
    "CheckedPage",
    "Conflict",
    "Destination",
    "DestinationError",
    "Document",
    "Finding",
    "Held",
    "Location",
    "Outcome",
    "Refused",
    "SeoPipelineComponent",
    "build_definitions",
]

_MODULES = dict.fromkeys(__all__, "destinations.protocol") | {
    "CheckedPage": "content.checks",
    "Finding": "content.checks",
    "SeoPipelineComponent": "orchestration.component",
    "build_definitions": "orchestration.definitions",
}


def __dir__() -> list[str]:
    """`dg` finds components through this."""
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

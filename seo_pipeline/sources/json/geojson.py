"""A GeoJSON feature as a row: its properties, and where it lies."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any


def is_feature(item: object) -> bool:
    if not isinstance(item, dict) or "properties" not in item:
        return False
    return str(item.get("type")).strip().lower() == "feature"


def as_row(feature: dict[str, Any]) -> dict[str, Any]:
    properties = feature["properties"] if isinstance(feature["properties"], dict) else {}
    longitude, latitude = _middle(list(_positions(feature.get("geometry"))))
    added = {"id": feature["id"]} if "id" in feature else {}
    added |= {"latitude": latitude, "longitude": longitude, "geometry": feature.get("geometry")}
    own = {name.strip().lower() for name in properties}
    return type(properties)(properties | {key: added[key] for key in added if key not in own})


def _positions(shape: Any) -> Iterator[list[float]]:
    if isinstance(shape, dict):
        yield from _positions(shape.get("coordinates") or shape.get("geometries"))
    elif isinstance(shape, list):
        if len(shape) > 1 and type(shape[0]) is type(shape[1]) is str:  # as some APIs write them
            with suppress(ValueError):
                shape = [float(shape[0]), float(shape[1])]
        if len(shape) > 1 and type(shape[0]) in (int, float) and type(shape[1]) in (int, float):
            if abs(shape[0]) <= 360 and abs(shape[1]) <= 90:  # or else they are no degrees
                yield shape
        else:
            for part in shape:
                yield from _positions(part)


def _middle(positions: list[list[float]]) -> tuple[float | None, float | None]:
    """Return a point's own place, or the middle of a shape's bounds."""
    if not positions[1:]:
        return (positions[0][0], positions[0][1]) if positions else (None, None)
    longitudes, latitudes = [at[0] for at in positions], [at[1] for at in positions]
    # Fiji and Alaska span the date line, so their bounds are narrower counted from 0 to 360.
    east = min(longitudes, [own % 360 for own in longitudes], key=lambda all: max(all) - min(all))
    longitude = ((min(east) + max(east)) / 2 + 180) % 360 - 180
    return round(longitude, 6), round((min(latitudes) + max(latitudes)) / 2, 6)

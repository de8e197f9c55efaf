"""Where the files that ship with the product are, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def example_directory() -> Path:
    return _shipped("data")


def default_dagster_yaml() -> Path:
    return _shipped("dagster.yaml")


def _shipped(name: str) -> Path:
    in_wheel = _PACKAGE / "bundled" / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / name

"""The rules that keep sites, environments and private files out of each other's destinations."""

import os
from itertools import combinations, product
from pathlib import Path
from urllib.parse import urlsplit

from seo_pipeline.config.environments import PRODUCTION
from seo_pipeline.config.site_file import STATE_FOLDER, Site, Variants, absolute

_LOOPBACK = {"127.0.0.1": "localhost", "::1": "localhost"}


def check_private(variants: Variants, project_directory: Path) -> None:
    """Everything in a destination goes public, so it must not take in what is private."""
    for site in variants.values():
        destination = site.destination_directory
        if destination is None:
            continue
        state = absolute(project_directory / STATE_FOLDER)
        if site.directory.is_relative_to(destination):
            fault = "is or contains the site's own folder"
        elif _overlap(destination.parts, state.parts):
            fault = f"overlaps the project's state in {state}"
        elif os.path.isfile(destination):
            fault = "is a file"
        else:
            continue
        remedy = f"give it a folder of its own, such as {site.environment or 'public'}"
        raise site.error(f"the destination {destination} {fault}; {remedy}", "destination", "path")


def check_environments(variants: Variants) -> None:
    """Keep one site's environments apart. The later of two is blamed, so production never is."""
    for other, site in combinations(variants.values(), 2):
        whose = other.environment or PRODUCTION
        if site.config.base_url == other.config.base_url:
            cause = f"is also that of {whose}; give {site.environment} an address of its own"
            raise site.error(f"environments.{site.environment}.base_url: {cause}", "base_url")
        _check_places(site, other, whose)


def check_sites(variants: Variants, others: Variants) -> None:
    """Raise what is wrong with the first of two sites. Call it both ways round."""
    _check_names(variants[None], others[None])
    for site, other in product(variants.values(), others.values()):
        name, destination = other.config.name, site.destination_directory
        if site.environment:
            _check_places(site, other, f"the site {name!r} in {other.environment or PRODUCTION}")
        elif not other.environment and destination and _share_a_folder(site, other):
            cause = f"the destination {destination} overlaps that of the site {name!r}"
            raise site.error(f"{cause}, {other.destination_directory}", "destination", "path")
        if destination and other.directory.is_relative_to(destination):
            cause = f"the destination {destination} is or contains the folder of the site"
            raise site.error(f"{cause} {name!r}", "destination", "path")


def share_a_destination(site: Site, other: Site) -> bool:
    return _place(site) == _place(other)


def _check_names(site: Site, other: Site) -> None:
    name, other_name = site.config.name, other.config.name
    if name == other_name:
        raise site.error(f"the name {name!r} is also used by {other.file}", "name")
    # Dagster's names spell - as _, and some file systems ignore case.
    if name.lower().replace("-", "_") == other_name.lower().replace("-", "_"):
        cause = f"the name {name!r} differs only by case, - or _ from {other_name!r}"
        raise site.error(f"{cause} in {other.file}", "name")


def _check_places(site: Site, other: Site, whose: str) -> None:
    if _overlap(_place(site), _place(other)):
        folder = f" ({other.destination_directory})" if other.destination_directory else ""
        cause = f"is, contains or lies in that of {whose}{folder}; give it a place of its own"
        setting = f"environments.{site.environment}.destination"
        raise site.error(f"{setting}: {cause}", "destination", "path")


def _share_a_folder(site: Site, other: Site) -> bool:
    one, two = site.destination_directory, other.destination_directory
    return bool(one and two and _overlap(one.parts, two.parts))


def _place(site: Site) -> tuple[object, ...]:
    """Spell a destination as steps, so that one which holds another is its beginning."""
    if folder := site.destination_directory:
        return "directory", *(part.casefold() for part in folder.parts)  # as some disks compare
    given = site.config.destination.model_dump(mode="json")
    if given["kind"] == "s3":
        variables = map(os.environ.get, ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"))
        server = _server(given["endpoint_url"] or next(filter(None, variables), ""))
        server = "" if server.endswith(".amazonaws.com") else server
        return "s3", server, given["bucket"], *_steps(given["prefix"])
    if given["kind"] == "wordpress":
        server = _server(given["url"]).removeprefix("www.")
        # Whatever the post type, since the plugin keeps redirects by path alone.
        return "wordpress", server, *_steps((given["under"] or "").lower())
    return given["kind"], given


def _server(url: str) -> str:
    """Spell alike the addresses that plainly lead to one server."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:  # opening the destination will say what is wrong with it
        return url
    address = _LOOPBACK.get(host, host) + ("" if port in (None, 80, 443) else f":{port}")
    return "/".join([address, *_steps(parts.path)])


def _steps(path: str) -> list[str]:
    return [step for step in path.split("/") if step]


def _overlap(one: tuple[object, ...], other: tuple[object, ...]) -> bool:
    return one[: len(other)] == other[: len(one)]

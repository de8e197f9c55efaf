"""A site's sources as assets, which plans and polls materialize."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import dagster as dg

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.orchestration import freshness, names
from seo_pipeline.orchestration.compat import lineage
from seo_pipeline.orchestration.upstream import asset_of


def _source_names(config: SiteConfig) -> dict[dg.AssetKey, list[str]]:
    """Sources that share a label share an asset."""
    by_key: dict[dg.AssetKey, list[str]] = {}
    for name, source in config.sources.items():
        by_key.setdefault(names.source_key(config.name, source), []).append(name)
    return by_key


def source_specs(config: SiteConfig) -> Iterator[dg.AssetSpec]:
    for key, shared in _source_names(config).items():
        sources = [config.sources[name] for name in shared]
        type_names = [name for name in config.page_types if config.sources_of(name).keys() & shared]
        gives = f"the rows of {', '.join(type_names)} pages" if type_names else "the redirects"
        labels = ", ".join(dict.fromkeys(source.label for source in sources))
        intervals = [source.poll_interval for source in sources if source.poll_interval]
        yield dg.AssetSpec(
            key,
            deps=list(dict.fromkeys(filter(None, map(asset_of, sources)))),
            description=f"{labels}: {gives}.",
            group_name=names.group(config.name),
            freshness_policy=freshness.every(min(intervals)) if intervals else None,
        )


def source_materializations(
    instance: dg.DagsterInstance,
    config: SiteConfig,
    versions: Mapping[str, str],
    polled: Collection[str],
) -> Iterator[dg.AssetMaterialization]:
    """A poll that found the same rows is recorded too, as it shows that the source is fresh."""
    for key, shared in _source_names(config).items():
        version = "+".join(dict.fromkeys(versions[name] for name in shared if name in versions))
        changed = version != lineage.latest_version(instance, key)
        if version and (changed or any(name in polled for name in shared)):
            summary = "It has changed." if changed else "It was read, and has not changed."
            said: dict[str, Any] = {"summary": summary, "version": version, "changed": int(changed)}
            yield dg.AssetMaterialization(key, summary, said, tags=lineage.version_tags(version))

"""The materializations of a site's `deploy`.

Dagster follows no edge from 100 partitions or more, so on such a site this never shows as unsynced.
"""

from collections.abc import Sequence
from itertools import takewhile

import dagster as dg

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.operations.deploys import describe_deploy
from seo_pipeline.operations.records import deploys as deploy_records
from seo_pipeline.orchestration import metadata, names
from seo_pipeline.orchestration.compat import lineage
from seo_pipeline.orchestration.metadata import Console, Metadata

_MOST_UNRECORDED = 100
_NO_DEPLOY = "none"
_NOTHING_DEPLOYED = {"pages": 0, "added": 0, "changed": 0, "removed": 0}


def describe(tx: Transaction, deploy: Deploy, console: Console) -> Metadata:
    record = deploy_records.describe(tx, deploy.id)
    return metadata.of_deploy(describe_deploy(deploy), record, console)


def materializations(
    tx: Transaction, instance: dg.DagsterInstance, console: Console, made: Sequence[Deploy] | None
) -> list[dg.AssetMaterialization]:
    """Return one for each deploy that Dagster has not heard of, as commands deploy outside runs.

    `made` has the deploys of this run, or is None if it did not try.
    """
    key, sitemap = (names.asset_key(tx.site.name, stage) for stage in (Stage.DEPLOY, Stage.SITEMAP))
    upstream = lineage.provenance_tags(instance, sitemap)

    def event(version: str, summary: str, said: Metadata) -> dg.AssetMaterialization:
        tags = {**upstream, **lineage.version_tags(version)}
        return dg.AssetMaterialization(key, summary, {"summary": summary, **said}, tags=tags)

    live = [
        past for past in deploys.recent(tx, _MOST_UNRECORDED) if past.status == deploys.SUCCEEDED
    ]
    recorded = lineage.latest_version(instance, key)
    unrecorded = list(takewhile(lambda deploy: deploy.id != recorded, live))
    if unrecorded == live and recorded != _NO_DEPLOY:  # this instance's record begins here
        unrecorded = live[: len(made or ()) or 1]
    if unrecorded or not (live or made is not None):
        return [
            event(deploy.id, f"Deploy {deploy.id} is live.", describe(tx, deploy, console))
            for deploy in reversed(unrecorded)
        ]
    version = live[0].id if live else _NO_DEPLOY
    return [event(version, "Nothing was left to deploy.", _NOTHING_DEPLOYED)]

"""Decides whether a destination is this ledger's to write to."""

from contextlib import suppress

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.destinations import capabilities_of, destination_identity
from seo_pipeline.destinations.owner import ForeignDestination, Owner
from seo_pipeline.destinations.protocol import Destination, Location
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import identity
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects, owner_marks, publications

_WAYS_ON = (
    "Nothing was changed. There are three ways on. "
    "`seo-pipeline ledger restore FILE` brings back the ledger that wrote it, from a backup. "
    "`seo-pipeline adopt` takes its pages over, with their URLs, redirects and dates. "
    "`seo-pipeline confirm` starts afresh, and may give its URLs to other pages."
)


def require_ours(
    ledger: Ledger, name: str, config: SiteConfig, destination: Destination
) -> bytes | None:
    """Return the destination's record of its owner. Raises `ForeignDestination`."""
    # First, since a writer of this ledger commits its mark before it writes it.
    record = destination.read_owner(name)
    owner, place = Owner.parse(record), destination_identity(config)
    mark = owner.mark if owner else f"unmarked:{place}"
    is_registered = name in ledger.site_names(planned=False)
    with ledger.read(name if is_registered else None) as tx:
        if is_registered and (owner_marks.is_known(tx, mark) or _is_trusted(tx, owner, place)):
            return record
        cause = _difference(tx, owner, name) if owner else None
    if not (cause or _holds_our_pages(destination, config, name)):
        return record
    raise refusal(
        place, cause or "holds pages of seo-pipeline's that this ledger does not know", mark
    )


def refusal(place: str, cause: str, mark: str, ways_on: str = _WAYS_ON) -> ForeignDestination:
    error = ForeignDestination(f"the destination {place} {cause}. {ways_on}")
    error.mark = mark
    return error


def rename_hint(former: str) -> str:
    return f"if the site was renamed, add `renamed_from: {former}` to site.yaml"


def _is_trusted(tx: Transaction, owner: Owner | None, place: str) -> bool:
    if owner:
        is_own = (owner.ledger, owner.site) == (identity.of_ledger(tx).id, tx.scoped(tx.site.name))
        return is_own and tx.site.restored
    # Release 0.1.0 left no mark. A site that is live elsewhere is held by the change guard.
    target = plans.target_id(tx, place)
    return bool(target and objects.any_written(tx, target)) or publications.count(tx) > 0


def _difference(tx: Transaction, owner: Owner, name: str) -> str:
    if owner.ledger != identity.of_ledger(tx).id:
        return f"holds the site {owner.site!r}, which another ledger wrote"
    if owner.site == tx.scoped(name):
        return "was written by a copy of this ledger, which is now ahead of this one"
    former = tx.unscoped(owner.site)
    remedy = rename_hint(former) if former else "it belongs to another environment"
    return f"holds the site {owner.site!r}; {remedy}"


def _holds_our_pages(destination: Destination, config: SiteConfig, name: str) -> bool:
    if not capabilities_of(config).by_identity:
        (stylesheet,) = destination.read([Location(STYLESHEET_PATH)])
        return bool(stylesheet and is_stamped(stylesheet))
    with suppress(NotImplementedError):  # a team's own class may have left it for audits
        return any((post.identity or "").startswith(f"{name}:") for post in destination.listing())
    return False

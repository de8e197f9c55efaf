"""Gives a site a new name, with all that it has."""

from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.expressions import name_in
from seo_pipeline.ledger.db.schema import pages, sites, versions
from seo_pipeline.ledger.db.transaction import Transaction


def rename(tx: Transaction, name: str, *, keeps_posts: bool) -> None:
    """Rename the site. With `keeps_posts`, a CMS goes on knowing its pages by the old name."""
    former = tx.site.name
    # A run that stopped may have left an empty site of the new name. The two swap names.
    tx.execute(tx.site.update(name=f"~{tx.site.id}"))
    empty = sites.c.name == tx.scoped(name)
    tx.execute(sites.update().where(empty).values(name=tx.scoped(former)))
    tx.execute(tx.site.update(name=tx.scoped(name)))
    if keeps_posts:
        known_as = f"{former}:" + name_in(tx)
        unnamed = tx.in_site(pages), pages.c.known_as.is_(None)
        tx.execute(pages.update().where(*unnamed).values(known_as=known_as))
    # Dagster knows the site's assets by its name, so they are new there.
    tx.execute(versions.update().where(tx.in_site(versions)).values(reported=0))
    found = controls.stored(tx)
    if old := found.get(former):
        controls.lift(tx, former)
        if name not in found or found[name].mode.strictness < old.mode.strictness:
            old.scope = name
            controls.save(tx, old)

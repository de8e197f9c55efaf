"""The number that fences a site's earlier publishers out of its destination."""

from seo_pipeline.ledger.db.transaction import Transaction


def next_epoch(tx: Transaction) -> int:
    # At least the time, so that it also rises across a ledger restored from a backup.
    epoch = max(tx.site.epoch + 1, int(tx.now * 1000))
    tx.execute(tx.site.update(epoch=epoch))
    return epoch

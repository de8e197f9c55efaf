"""An editor's change, saved without the command line."""

from seo_pipeline.operations import review


def save_edit(worker, page_id, revision, fields):
    return review.save(worker, review.Change(page_id, fields, revision))

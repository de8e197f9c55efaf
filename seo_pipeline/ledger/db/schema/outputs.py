"""The tables of what each destination holds, what is dirty there, and deploys."""

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema.columns import (
    Bool,
    Bytes,
    Id,
    Int,
    SortedText,
    Text,
    Time,
    index,
    optional,
    primary_key,
    required,
    serial_id,
    table,
    with_default,
)

IS_STALE = sa.text("seo_publications.stale")
IS_OBSOLETE = sa.text("seo_objects.state = 'doomed'")
IS_REDIRECT = sa.text("seo_objects.kind = 'redirect'")

# Each destination that a site has had.
targets = table(
    "targets",
    serial_id(),
    *required(site_id=Id, identity=Text),
    *optional(look=Text),  # digest of the layout and site files it was last brought up to
    index("targets_identity", "site_id", "identity", unique=True),
)

# The snapshot and the declared redirects that a destination was last written by.
live_settings = table(
    "live_settings", *primary_key(target_id=Id), *optional(snapshot=Text, redirects=Bytes)
)

# The revision of each page that a destination is confirmed to have.
publications = table(
    "publications",
    *primary_key(page_id=Id, target_id=Id),
    *required(revision_id=Id, content_hash=Text, type=Text, key=SortedText, path=Text, title=Text),
    *required(noindex=Bool, parent_id=Id, shard=Text, refs=Bytes, neighbours=Text, lastmod=Time),
    *required(stale=Bool),  # its links or layout must be rendered again
    *optional(input_id=Id, label=Text, image=Text, canonical=Text),
    index("publications_parent", "parent_id", "target_id", "type", "key"),
    index("publications_shard", "shard", "target_id"),
    index("publications_stale", "target_id", "page_id", where="stale"),
)

# What published pages point at: a path in their content, `#<page id>` for a ref, or
# `~<page id>` for a member of their `related` list.
links = table(
    "links",
    *primary_key(page_id=Id, target_id=Id, to=Text),
    index("links_to", "to", "target_id"),
)

# Every URL we wrote. Nothing else is ever deleted from a destination.
objects = table(
    "objects",
    *primary_key(path=Text, target_id=Id),
    *required(page_id=Id),  # 0 for the site's own files
    *required(kind=Text, digest=Text, state=Text),
    *optional(receipt=Text),
    index("objects_page", "page_id", "target_id", "kind"),
    index("objects_doomed", "target_id", where="state = 'doomed'"),
    index("objects_redirects", "target_id", where="kind = 'redirect'"),
)

# Published pages that the last audit did not find, and that have not been written since.
missing_pages = table("missing_pages", *primary_key(page_id=Id), *required(site_id=Id, at=Time))

# The marks that this ledger has left at destinations, or accepted there.
owner_marks = table(
    "owner_marks",
    serial_id(),
    *required(site_id=Id, mark=Text),
    *optional(target_id=Id),  # set once the destination is known to hold it
    index("owner_marks_mark", "site_id", "mark"),
    index("owner_marks_target", "target_id"),
)

# The redirects that the latest plan asks for, each collapsed to one hop.
redirects = table(
    "redirects",
    *primary_key(site_id=Id, path=Text),
    *optional(to_page_id=Id, to=Text),
    *optional(page_id=Id),  # the page whose own URL it once was
    with_default("is_line", Bool, "false"),
    index("redirects_to", "to_page_id"),
    index("redirects_page", "page_id", where="page_id IS NOT NULL"),
)

# What `adopt` found at a destination and the site has not written over yet.
adoptions = table(
    "adoptions",
    *primary_key(target_id=Id, path=Text),
    *required(digest=Text),
    *optional(receipt=Text, page=Text, wanted_path=Text, lastmod=Time, to=Text),
    *optional(keyed_by=Text),
    *required(in_search=Bool),
    index("adoptions_page", "page"),
)

# Other tools' pages as they were when they were adopted, compressed.
originals = table("originals", *primary_key(target_id=Id, name=Text), *required(data=Bytes))

# Writes that may have reached the destination and are not confirmed yet.
intents = table("intents", serial_id(), *required(target_id=Id), *required(entries=Bytes))

# Lists, shards and site files that have fallen behind the pages.
marks = table("marks", *primary_key(target_id=Id, kind=Text), *primary_key(name=Text))

# Why files that belong to no job could not be written.
unwritten = table(
    "unwritten",
    *primary_key(target_id=Id),
    *primary_key(digest=Text),  # of the cause, which may be too long for a key
    *required(cause=Text, at=Time),
)

# One for each confirmed batch of writes. It has no `deploy_id` while it waits for a deploy.
deploy_requests = table(
    "deploy_requests",
    serial_id(),
    *required(target_id=Id, at=Time, pages=Int),
    *optional(deploy_id=Text),
    *required(changes=Bytes),
    *optional(run_id=Text),
    index("deploy_requests_deploy", "deploy_id", "target_id"),
)

deploys = table(
    "deploys",
    *primary_key(id=Text),
    *required(target_id=Id, status=Text, started_at=Time),
    *optional(finished_at=Time),
    *required(summary=Bytes),
    *optional(run_id=Text),
    *required(progress=Bytes),
    *optional(due_at=Time),  # set while any of its outside calls is still to be made
    index("deploys_target", "target_id", "started_at"),
    index("deploys_due", "target_id", where="due_at IS NOT NULL"),
)

"""The tables that limit work: leases, pauses, backpressure, model budgets and alerts."""

from seo_pipeline.ledger.db.schema.columns import (
    Bool,
    Bytes,
    Id,
    Int,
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

leases = table(
    "leases",
    *primary_key(name=Text),
    *required(token=Text, machine=Text, pid=Int),
    *optional(run_id=Text),
    *required(expires_at=Time),
    with_default("wanted", Bool, "false"),
    *optional(activity=Text),
)

# The scope is a site's name, or empty for the whole project.
controls = table(
    "controls",
    *primary_key(scope=Text),
    *required(mode=Text, by=Text, at=Time, reason=Text),
    *optional(ramp_until=Time),
    *required(hold_deploys=Bool, canary=Int, canary_pages=Bytes),
    with_default("cause", Text, "'person'"),
)

# What backpressure and the breaker remember.
pressure = table("pressure", *primary_key(site_id=Id), *required(state=Bytes))

# Each model's quota and spend, which all sites share.
budgets = table("budgets", *primary_key(name=Text), *required(state=Bytes))

# The outbox of alerts.
alerts = table(
    "alerts",
    serial_id(),
    *required(site_id=Id, event=Text, hook=Int, total=Int, listed=Bytes, due_at=Time),
    *optional(key=Text),
    with_default("failures", Int, "0"),
    *optional(error=Text),
    index("alerts_queue", "site_id", "event", "hook"),
)

"""`run`, `up`, `serve` and `worker` as processes around the Dagster definitions."""

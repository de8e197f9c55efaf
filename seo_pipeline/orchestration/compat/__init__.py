"""Every use of Dagster's and dagster-celery's private parts. Check these on an upgrade."""

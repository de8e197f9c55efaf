# Dagster's settings for a project that has no dagster.yaml of its own.
telemetry:
  enabled: false

# No sign-up form over the UI.
nux:
  enabled: false

# Every event of a run is still stored, but is not also printed.
python_logs:
  python_log_level: INFO

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 2
    # A run that is launched just as the definitions reload goes back in the queue.
    max_user_code_failure_retries: 3
    user_code_failure_retry_delay: 5

concurrency:
  runs:
    # With more, a stock PostgreSQL has too few connections for steps on Celery workers.
    max_concurrent_runs: 8
    tag_concurrency_limits:
      # Stage caps. The ledger sizes its slots from these, so they hold for untagged runs too.
      - {key: stage, value: draft, limit: 2}
      - {key: stage, value: validate, limit: 2}
      - {key: stage, value: publish, limit: 2}
      - {key: stage, value: sitemap, limit: 2}
      - {key: stage, value: deploy, limit: 2}
      - {key: seo_pipeline/task, value: plan, limit: 2}
      # A paused backfill waits inside its runs; this leaves room for resume and deploy.
      - {key: dagster/backfill, limit: 4}

run_monitoring:
  enabled: true
  poll_interval_seconds: 5

# Sensors tick every few seconds, for months.
retention:
  sensor:
    purge_after_days: {skipped: 1, failure: 30, success: 90}

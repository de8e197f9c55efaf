"""The environment variables that seo-pipeline reads, and what each means."""

PROJECT_VARIABLE = "SEO_PIPELINE_PROJECT"
ENVIRONMENT_VARIABLE = "SEO_PIPELINE_ENV"
DATABASE_VARIABLE = "SEO_PIPELINE_DATABASE_URL"
BROKER_VARIABLE = "SEO_PIPELINE_BROKER_URL"
CONNECTIONS_VARIABLE = "SEO_PIPELINE_MAX_CONNECTIONS"
CONSOLE_VARIABLE = "SEO_PIPELINE_CONSOLE_URL"
TOKEN_VARIABLE = "SEO_PIPELINE_CONSOLE_TOKEN"

VARIABLES = {
    PROJECT_VARIABLE: "The default of `--project`.",
    ENVIRONMENT_VARIABLE: "The default of `--env`.",
    DATABASE_VARIABLE: (
        "`postgresql://...`, for the ledger and Dagster. Default: SQLite in `.seo-pipeline/`."
    ),
    BROKER_VARIABLE: "`redis://...`, to send steps to Celery workers. `run` ignores it.",
    CONNECTIONS_VARIABLE: "The connection limit of a pooler in front of PostgreSQL.",
    CONSOLE_VARIABLE: "Where people reach the console, for links from Dagster.",
    TOKEN_VARIABLE: "A long random secret for the console, required beyond loopback.",
}

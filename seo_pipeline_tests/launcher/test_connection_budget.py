"""Whether a project's processes fit PostgreSQL's limits on connections."""

import re

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.config.variables import CONNECTIONS_VARIABLE, DATABASE_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.launcher import connection_budget
from seo_pipeline.ledger.database import Ledger

on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def limit_runs(project, runs):
    project.write("dagster.yaml", f"concurrency: {{runs: {{max_concurrent_runs: {runs}}}}}")
    return load_project(project.directory)


@pytest.mark.parametrize("broker", ["", "redis://127.0.0.1:1/0"])
def test_the_default_settings_fit_a_default_postgresql(project, monkeypatch, broker):
    monkeypatch.setenv(DATABASE_VARIABLE, "postgresql://127.0.0.1:1/unused")
    monkeypatch.setenv("SEO_PIPELINE_BROKER_URL", broker)
    assert connection_budget.demand(load_project(project.directory)).total <= 100 - 3


@on_postgresql
def test_too_many_runs_are_refused_with_the_most_that_fit(project, database_url):
    with pytest.raises(InputError, match=r"allows 197 .* raise max_connections") as refusal:
        connection_budget.require_room(limit_runs(project, 100))
    most = int(re.search(r"set max_concurrent_runs to (\d+)", str(refusal.value))[1])
    connection_budget.require_room(limit_runs(project, most))
    limit_runs(project, most + 1)
    refused = project.cli("serve", "daemon")
    assert (refused.returncode, "max_connections" in refused.stderr) == (2, True)


@on_postgresql
def test_a_roles_own_limit_counts(project, database_url, monkeypatch):
    with Ledger.open(load_project(project.directory)) as ledger, ledger.write() as tx:
        tx.connection.exec_driver_sql("CREATE ROLE frugal LOGIN CONNECTION LIMIT 20")
    monkeypatch.setenv(DATABASE_VARIABLE, database_url.replace("//postgres@", "//frugal@"))
    with pytest.raises(InputError, match=r"allows 20 .* the role's CONNECTION LIMIT by \d+$"):
        connection_budget.require_room(load_project(project.directory))


def test_with_no_run_limit_the_caps_bound_the_runs(project):
    assert connection_budget.demand(limit_runs(project, -1)).runs == 5 * 2
    with pytest.raises(InputError, match="max_concurrent_runs must be a whole number"):
        connection_budget.demand(limit_runs(project, "many"))


@on_postgresql
def test_a_poolers_limit_stands_in_for_the_servers(project, database_url, monkeypatch):
    monkeypatch.setenv(CONNECTIONS_VARIABLE, "1000")
    connection_budget.require_room(limit_runs(project, 100))
    monkeypatch.setenv(CONNECTIONS_VARIABLE, "20")
    with pytest.raises(InputError, match=f"raise {CONNECTIONS_VARIABLE} by"):
        connection_budget.require_room(limit_runs(project, 1))

"""A project whose site, hooks and IndexNow endpoint are all one loopback server."""

import os
import sys
from contextlib import contextmanager

import sqlalchemy as sa

from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline_tests.support.receiver import Receiver

KEY = "0123abcd-indexnow-key"


@contextmanager
def hosted(project):
    with Receiver(project.public) as receiver:
        project.config["base_url"] = receiver.url
        project.config["queue"] = {"max_attempts": 2, "backoff": {"first": "5ms", "max": "20ms"}}
        yield receiver


def webhook(receiver, name, **settings):
    os.environ[f"HOOK_{name.upper()}"] = f"{receiver.url}/{name}"
    return {"kind": "webhook", "url_env": f"HOOK_{name.upper()}", **settings}


def python(code, *arguments, **settings):
    return {"kind": "command", "argv": [sys.executable, "-c", code, *arguments], **settings}


def indexnow(receiver):
    os.environ["INDEXNOW"] = KEY
    return {"key_env": "INDEXNOW", "endpoint": f"{receiver.url}/indexnow"}


def configure(project, *hooks, **settings):
    project.config["deploy"] = {"hooks": list(hooks), **settings}
    project.save()


def edit(project, *towns):
    for town in towns:
        project.rows[town - 1]["population"] += 1
    project.save()


def publish(driver):
    driver.plan()
    driver.work()


def history(driver):
    """Deploys, oldest first."""
    with driver.read() as tx:
        return deploys.recent(tx)[::-1]


def statuses(driver):
    return [deploy.status for deploy in history(driver)]


def whole_ledger(driver):
    with driver.read() as tx:
        return repr([tx.rows(sa.select(table)) for table in schema.metadata.tables.values()])

"""What must be true of the site and the ledger at every instant, whatever has just died."""

import os
import re
from collections import Counter, defaultdict
from typing import NamedTuple

import sqlalchemy as sa

from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.destinations.protocol import OWNER_PATH
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.jobs import BROKEN, OPEN
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.outputs import objects, publications
from seo_pipeline.ledger.queue import jobs

_LINK = re.compile(r'(?:href="|<loc>|^/\S+ )(?:https://towns\.example)?(/[^"<# ]*)', re.MULTILINE)
_EDITION = re.compile(r"Town (\d+) is at edition (\d+)\.")


class _File(NamedTuple):
    identity: tuple
    digest: str
    links: frozenset
    town: str | None
    edition: int | None


class Inspector:
    """Call `look` while nothing moves, and then `judge` at leisure."""

    def __init__(self, root, editions):
        self._root = str(root)
        self._editions = editions
        self._reached = Counter()
        """By town, the earliest version of the source that explains all that was seen of it."""
        self._files = {}
        self.inspections = 0

    def look(self):
        seen = {}
        for folder, _, names in os.walk(self._root):
            for name in names:
                file = f"{folder}/{name}"
                path = file.removeprefix(self._root).removesuffix("index.html")
                if path == OWNER_PATH:
                    continue
                status = os.stat(file)
                identity = status.st_ino, status.st_mtime_ns, status.st_size
                known = self._files.get(path)
                seen[path] = (
                    known if known and known.identity == identity else _read(file, identity)
                )
        return seen

    def judge(self, seen, tx):
        recorded = {row.path: row for row in tx.rows(sa.select(schema.objects))}
        intended = defaultdict(set)
        for entries in objects.unconfirmed(tx, tx.site.target_id).values():
            for entry in entries:
                intended[entry.path].add(entry.digest)
        problems = [
            *self._going_backwards(seen),
            *_disagreements(seen, recorded, intended),
            *_dangling(seen, recorded),
            *_ledger_problems(tx, recorded),
        ]
        assert not problems, "\n".join(problems[:20])
        self._files = seen
        self.inspections += 1

    def _going_backwards(self, seen):
        news = [
            (file.town, file.edition)
            for path, file in seen.items()
            if file.town and file is not self._files.get(path)
        ]
        present = {file.town for file in seen.values()}
        vanished = {file.town for file in self._files.values()} - present - {None}
        before = self._reached.copy()
        for town, edition in [*news, *((town, None) for town in vanished)]:
            try:
                place = self._editions[town].index(edition, before[town])
            except ValueError:
                fate = "was lost" if edition is None else f"went back to edition {edition}"
                yield f"town {town} {fate}, after {self._editions[town][before[town]]}"
            else:
                self._reached[town] = max(place, self._reached[town])


def _read(file, identity):
    with open(file, "rb") as stream:
        body = stream.read()
    assert is_stamped(body), f"{file} is partly written"
    text = body.decode()
    found = _EDITION.search(text)
    town, edition = (found[1], int(found[2])) if found else (None, None)
    return _File(identity, digest(body), frozenset(_LINK.findall(text)), town, edition)


def _disagreements(seen, recorded, intended):
    for path, file in seen.items():
        row = recorded.get(path)
        confirmed = row and row.state != "gone" and row.digest == file.digest
        if not confirmed and file.digest not in intended[path]:
            yield f"{path} holds what the ledger neither confirmed nor intends"
    for path, row in recorded.items():
        if row.state == "held" and path not in seen:
            yield f"{path} is confirmed, but missing"


def _dangling(seen, recorded):
    """Files that link to each other cannot come or go at one instant.

    So a list page or a file on its way out is excused, for as long as nothing leads to it.
    """
    todo = [
        path
        for path in seen
        if "/page/" not in path and not (path in recorded and recorded[path].state == "doomed")
    ]
    reached = set(todo)
    while todo:
        path = todo.pop()
        for link in seen[path].links - reached:
            if link in seen:
                reached.add(link)
                todo.append(link)
            else:
                yield f"{path} names {link}, which is missing"


def _ledger_problems(tx, recorded):
    job, event = schema.jobs.c, schema.events.c

    def repeated(column, *conditions):
        query = sa.select(column).where(*conditions).group_by(column)
        return tx.scalars(query.having(sa.func.count() > 1))

    for page_id in repeated(job.page_id, job.status.in_(sorted(OPEN))):
        yield f"page {page_id} has two open jobs"
    for job_id in repeated(event.job_id, event.kind == "published"):
        yield f"job {job_id} was published twice"
    for row in tx.rows(sa.select(job.id, job.errors).where(job.status.in_(sorted(BROKEN)))):
        yield f"job {row.id} failed: {bytes(row.errors)}"

    group = job.partition_id, job.stage, job.status
    recount = sa.select(*group, sa.func.count()).select_from(jobs.LATEST).group_by(*group)
    tallies = sa.select(*list(schema.tallies.c)[1:]).where(schema.tallies.c.n != 0)
    if odd := set(map(tuple, tx.rows(recount))) ^ set(map(tuple, tx.rows(tallies))):
        yield f"the tallies differ from a recount: {sorted(odd)}"

    live = tx.rows(sa.select(schema.publications.c.page_id, schema.publications.c.path))
    held = [row for row in recorded.values() if (row.kind, row.state) == ("page", "held")]
    for page_id, path in set(map(tuple, live)) ^ {(row.page_id, row.path) for row in held}:
        yield f"page {page_id} is doubled or lost at {path}"
    if publications.count(tx) != len(live):
        yield f"{publications.count(tx)} pages are counted as published, but {len(live)} are"

"""What must be true of the sites and the ledger at every instant, whatever has just died."""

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
from seo_pipeline.ledger.signals import figures
from seo_pipeline_tests.chaos.source import DAYS
from seo_pipeline_tests.chaos.storm_site import ENVIRONMENTS, PRODUCTION, REVIEWER, STAGING

_LINK = re.compile(r'(?:href="|<loc>|^/\S+ )(?:https://\w+\.example)?(/[^"<# ]*)', re.MULTILINE)
_HOST = re.compile(r"https://\w+\.example")
_SHOWN = re.compile(r"<p>(\w+/\w+@\w+) shows ([^.]*)\.</p>")
_NOINDEX = re.compile(r'<meta name="robots" content="[^"]*noindex')
_DECLARED = re.compile(r"^(/old-\d+/) (\S+) 301", re.MULTILINE)
_PAID = re.compile(r"<p>Text for ([^:]*):</p>\s*<p>([^<]*)</p>")


class _File(NamedTuple):
    identity: tuple
    digest: str
    links: frozenset
    shows: dict
    """By the name of its page, or by each declared redirect in it."""


class Inspector:
    """Call `look` while nothing moves, and then `judge` at leisure."""

    def __init__(self, directory, source):
        self._source = source
        self.paid = {}
        """By prompt, the text that was first seen for it in either environment."""
        self._sites = {name: _Site(directory, name, source, self.paid) for name in ENVIRONMENTS}
        self._positions = Counter()
        self.inspections = 0

    def look(self):
        return {name: site.look() for name, site in self._sites.items()}

    def judge(self, seen, transactions):
        """`transactions` has one for each environment that has a plan."""
        problems = []
        for name, site in self._sites.items():
            if tx := transactions.get(name):
                problems += (f"{name}: {problem}" for problem in site.judge(seen[name], tx))
            elif seen[name]:
                problems.append(f"{name} has files, but no plan")
        if tx := transactions.get(PRODUCTION):
            problems += [*_job_problems(tx), *_unapproved(tx), *self._figure_problems(tx)]
        assert not problems, "\n".join(problems[:20])
        self.inspections += 1

    def judge_the_end(self, tx):
        """Require what the last version asks for, and each page's clicks over all its URLs."""
        for site in self._sites.values():
            site.judge_the_end()
        assert self.paid, "no paid text was seen"
        names = {row.id: name_of(row) for row in tx.rows(_PAGES.where(tx.in_site(schema.pages)))}
        found = {names[n]: own.clicks for n, own in figures.of_pages(tx, names).items()}
        expected = Counter()
        for path, clicks in self._source.clicks[len(self._source.versions)].items():
            expected[self._source.owners[path]] += clicks * len(DAYS)
        own = [name for name in self._source.paths if name.startswith(("town/", "note/"))]
        assert {name: found[name] for name in own} == {name: expected[name] for name in own}

    def _figure_problems(self, tx):
        """Each day, and the sums, are wholly of one export, and never of an earlier one."""
        urls, traffic, sums = schema.search_urls.c, schema.search_traffic.c, schema.search_sums.c
        daily = sa.select(traffic.day, traffic.position, urls.url, traffic.clicks)
        mean = sums.positions / sums.impressions
        summed = sa.select(sa.literal("the sum"), mean, urls.url, sums.clicks / len(DAYS))
        found = defaultdict(set)
        for query in daily.where(urls.id == traffic.url_id), summed.where(urls.id == sums.url_id):
            for day, *row in tx.rows(query):
                found[day].add(tuple(row))
        for day in found.keys() | self._positions.keys():
            position = max((row[0] for row in found[day]), default=0)
            given = self._source.clicks.get(position, {})
            if found[day] != {(position, *row) for row in given.items()}:
                yield f"the figures of {day} are of no one export"
            if position < self._positions[day]:
                yield f"the figures of {day} went back to export {position}"
            self._positions[day] = position


_PAGES = sa.select(schema.pages.c["id", "type", "key"])


def name_of(page):
    """Return the name that `Source` has for a page of the ledger."""
    kind, _, locale = page.type.partition("@")
    return f"{kind}/{page.key}@{locale or 'en'}"


class _Site:
    """One environment's destination."""

    def __init__(self, directory, environment, source, paid):
        folder, self._base_url = ENVIRONMENTS[environment]
        self._root = str(directory / folder)
        self._is_staging = environment == STAGING
        self._source, self._paid = source, paid
        self._reached = Counter()
        """By name, the earliest version of the source that explains all that was seen of it."""
        self._files = {}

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
                is_known = known and known.identity == identity
                seen[path] = known if is_known else self._read(file, identity)
        return seen

    def judge(self, seen, tx):
        query = sa.select(schema.objects).where(tx.at_target(schema.objects))
        recorded = {row.path: row for row in tx.rows(query)}
        intended = defaultdict(set)
        for entries in objects.unconfirmed(tx, tx.site.target_id).values():
            for entry in entries:
                intended[entry.path].add(entry.digest)
        yield from self._going_backwards(seen)
        yield from self._broken_promises(seen)
        yield from _disagreements(seen, recorded, intended)
        yield from _dangling(seen, recorded)
        yield from _publication_problems(tx, recorded)
        self._files = seen

    def judge_the_end(self):
        found = {name: own for file in self._files.values() for name, own in file.shows.items()}
        last = {name: own[-1] for name, own in self._source.history.items() if own[-1]}
        if self._is_staging:  # it has no figures of its own
            last = {name: own.removesuffix(", noindex") for name, own in last.items()}
        assert found == last, sorted(found.items() ^ last.items())

    def _read(self, file, identity):
        with open(file, "rb") as stream:
            body = stream.read()
        assert is_stamped(body), f"{file} is partly written"
        text = body.decode()
        assert set(_HOST.findall(text)) <= {self._base_url}, f"{file} names the other environment"
        for prompt, reply in _PAID.findall(text):
            assert self._paid.setdefault(prompt, reply) == reply, f"{prompt} has a second text"
        shows = {} if "/page/" in file else dict(_SHOWN.findall(text))
        if self._is_staging:
            assert "<loc>" not in text and (_NOINDEX.search(text) or not shows), f"{file} is listed"
        elif _NOINDEX.search(text):
            shows = {name: f"{own}, noindex" for name, own in shows.items()}
        shows |= {old: self._source.owners[to] for old, to in _DECLARED.findall(text)}
        return _File(identity, digest(body), frozenset(_LINK.findall(text)), shows)

    def _going_backwards(self, seen):
        """Each page, with its lists, and each redirect is as one version had it, in their order."""
        written = (file for path, file in seen.items() if file is not self._files.get(path))
        news = [pair for file in written for pair in file.shows.items()]
        vanished = _names_in(self._files) - _names_in(seen)
        before, history = self._reached.copy(), self._source.history
        for name, shown in [*news, *((name, None) for name in vanished)]:
            try:
                place = history[name].index(shown, before[name])
            except ValueError:
                fate = "was lost" if shown is None else f"shows {shown!r}"
                yield f"{name} {fate}, where it may be {history[name][before[name] :]}"
            else:
                self._reached[name] = max(place, self._reached[name])

    def _broken_promises(self, seen):
        """A URL answers, with its page or a stub, unless that page has been taken down."""
        for path in self._files.keys() - seen.keys():
            if (name := self._source.owners.get(path)) and None not in self._source.history[name]:
                yield f"{path} no longer leads to {name}"


def _names_in(files):
    return {name for file in files.values() for name in file.shows}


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


def _job_problems(tx):
    """These are of both environments."""
    job, event = schema.jobs.c, schema.events.c

    def repeated(column, *conditions):
        query = sa.select(column).where(*conditions).group_by(column)
        return tx.scalars(query.having(sa.func.count() > 1))

    for page_id in repeated(job.page_id, job.status.in_(sorted(OPEN))):
        yield f"page {page_id} has two open jobs"
    for kind in ("published", "approved"):
        for job_id in repeated(event.job_id, event.kind == kind):
            yield f"job {job_id} was {kind} twice"
    for page_id in repeated(event.page_id, event.kind == "rule_fired"):
        yield f"a rule fired twice for page {page_id}"
    for row in tx.rows(sa.select(job.id, job.errors).where(job.status.in_(sorted(BROKEN)))):
        yield f"job {row.id} failed: {bytes(row.errors)}"

    group = job.partition_id, job.stage, job.status
    recount = sa.select(*group, sa.func.count()).select_from(jobs.LATEST).group_by(*group)
    tallies = sa.select(*list(schema.tallies.c)[1:]).where(schema.tallies.c.n != 0)
    if odd := set(map(tuple, tx.rows(recount))) ^ set(map(tuple, tx.rows(tallies))):
        yield f"the tallies differ from a recount: {sorted(odd)}"


def _unapproved(tx):
    """A guide passes, in either environment, only with content that the reviewer approved."""
    event, page, revision = schema.events.c, schema.pages.c, schema.revisions.c
    query = sa.select(page.key, revision.content_hash, event.kind, event.actor)
    query = query.where(page.id == event.page_id, revision.id == event.revision_id)
    rows = tx.rows(query.where(page.type == "guide", event.kind.in_(["approved", "published"])))
    approved = {row[:2] for row in rows if row.actor == REVIEWER}
    for row in (row for row in rows if row[:2] not in approved):
        yield f"guide {row.key} was {row.kind} with content that nobody approved"


def _publication_problems(tx, recorded):
    query = sa.select(schema.publications.c["page_id", "path"])
    live = tx.rows(query.where(tx.at_target(schema.publications)))
    held = [row for row in recorded.values() if (row.kind, row.state) == ("page", "held")]
    for page_id, path in set(map(tuple, live)) ^ {(row.page_id, row.path) for row in held}:
        yield f"page {page_id} is doubled or lost at {path}"
    if publications.count(tx) != len(live):
        yield f"{publications.count(tx)} pages are counted as published, but {len(live)} are"

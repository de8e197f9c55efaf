"""Says why a plan makes a page again: which cell, template, section or setting has changed."""

import posixpath
from collections.abc import Iterator, Mapping
from itertools import takewhile
from operator import eq
from typing import Any

import orjson

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.rows import Values
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.resolver import NOT_INPUT

UNUSABLE = "unusable: "

_UNWRAPPED = "~"
"""Migration 0006 ends a page's input hash with this if a stored reply now reads otherwise."""
_CELLS_NAMED = 5
_CELL_LENGTH = 40
_CONTEXT = 12
"""A long cell is shown from this many characters before its first difference."""


class Causes:
    def __init__(self, diff: Diff, before: Snapshot | None) -> None:
        self._of_type = {name: list(_type_changes(diff, before, name)) for name in diff.templates}
        self._is_same_snapshot = before is not None and before.digest == diff.snapshot.digest

    def of(self, page: DesiredPage, old: bytes | None, new: bytes | None) -> str | None:
        """Compare a page's last usable input with its next. A new page needs no cause."""
        if page.known is None:
            return None
        if page.former_name:
            return f"it was {page.former_name}"
        if page.known.removed:
            return "its row is back"
        if new is None:
            return f"{UNUSABLE}{', '.join(page.errors or ())}"
        found = (
            list(_input_changes(orjson.loads(old), orjson.loads(new))) if old and old != new else []
        )
        if found := found + self._of_type[page.type]:
            return "; ".join(found)
        if page.known.input_hash.endswith(_UNWRAPPED):
            return "a model's text loses what it was wrapped in"
        return "its row is mended" if old is None or self._is_same_snapshot else "site settings"


def _type_changes(diff: Diff, before: Snapshot | None, name: str) -> Iterator[str]:
    if before is None or name not in before.config.types:
        return
    was, now = before.config.types[name], diff.snapshot.config.types[name]
    texts = diff.templates[name].texts
    edited = {file for file in texts if before.files.get(file) != texts[file]}
    for section, settings in now.sections.items():
        own_files = edited.intersection(map(posixpath.normpath, settings.files.values()))
        model = (
            before.config.models.get(settings.model),
            diff.snapshot.config.models[settings.model],
        )
        if own_files:
            yield f"section {section} ({', '.join(sorted(own_files))})"
        elif (
            was.sections.get(section) != settings
            or not model[0]
            or model[0].voice != model[1].voice
        ):
            yield f"section {section}"
    yield from (
        f"section {section} is gone" for section in was.sections if section not in now.sections
    )
    prompts = set(map(posixpath.normpath, now.prompt_files))
    yield from (f"template {file}" for file in sorted(edited - prompts))
    locale = diff.snapshot.config.locale_of(name)
    if diff.templates[name].is_translated_otherwise_by(before.files):
        yield f"its messages in {locale.language}"
    if before.config.locale_of(name).prefix != locale.prefix:
        yield f"the prefix of {locale.language}"
    old, new = (own.model_dump(mode="json", exclude={*NOT_INPUT, "sections"}) for own in (was, now))
    yield from (f"setting {key}" for key in {**old, **new} if old.get(key) != new.get(key))
    if diff.known.new_destination:
        yield "a new destination"


def _input_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    was, now = (stored.get("rows") or [stored["row"]] for stored in (old, new))
    sizes = old.get("size", len(was)), new.get("size", len(now))
    if sizes[0] != sizes[1]:
        yield f"rows: {sizes[0]:,} → {sizes[1]:,}"
    elif was != now:
        # A group's rows are sorted, so one edit can move a row among the others.
        texts = [{orjson.dumps(row): row for row in rows} for rows in (was, now)]
        gone, come = ([a[row] for row in a if row not in b] for a, b in (texts, texts[::-1]))
        if len(gone) == len(come) == 1:
            yield from _cell_changes(gone[0], come[0])
        else:
            yield f"{len(come):,} of its rows" if come else "the order of its rows"
    if old["parent"] != new["parent"]:
        yield f"its parent {(new['parent'] or {}).get('page', 'is gone')}"
    yield from (
        f"its ref {name}" for name, ref in new["refs"].items() if old["refs"].get(name) != ref
    )
    yield from _list_changes(old, new)


def _list_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for name, items in new.get("lists", {}).items():
        was = {item["page"]: item for item in old.get("lists", {}).get(name, ())}
        now = {item["page"]: item for item in items}
        differing = [page for page in {**now, **was} if was.get(page) != now.get(page)]
        if differing:
            more = f" and {len(differing) - 1:,} more" if differing[1:] else ""
            yield f"its list {name}: {differing[0]}{more}"
        elif list(was) != list(now):
            yield f"the order of its list {name}"
    if old.get("related") != new.get("related"):
        yield "its related pages"


def _cell_changes(old: Values, new: Values) -> Iterator[str]:
    changed = [c for c in {**old, **new} if (c in old, old.get(c)) != (c in new, new.get(c))]
    for column in changed[:_CELLS_NAMED]:
        texts = _as_text(old, column), _as_text(new, column)
        same = len(list(takewhile(bool, map(eq, *texts))))
        start = same - _CONTEXT if same > _CELL_LENGTH - _CONTEXT else 0
        yield f"{column}: {_excerpt(texts[0], start)} → {_excerpt(texts[1], start)}"
    if len(changed) > _CELLS_NAMED:
        yield f"and {len(changed) - _CELLS_NAMED:,} more cells"


def _as_text(row: Values, column: str) -> str:
    if (value := row.get(column)) is None:
        return "(empty)" if column in row else "(no column)"
    return orjson.dumps(value).decode()  # which also spells out control characters


def _excerpt(text: str, start: int) -> str:
    end = start + _CELL_LENGTH
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (len(text) > end)}"

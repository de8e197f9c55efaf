"""A page's history in plain words, from events of any release."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Wait
from seo_pipeline.operations.phrases import STAGE_DONE
from seo_pipeline.operations.reports import HistoryEntry
from seo_pipeline.operations.signals.words import amounts_read, why_fired

_WORKER = re.compile(r".*:\d+:[0-9a-f]{8}")
_WHOLE_CELL = r'("[^"→]*"|[^"→…]*)'
_CELL_CHANGE = re.compile(rf'([^":]+): {_WHOLE_CELL} → {_WHOLE_CELL}')
_CHANGED_PART = re.compile(
    r"(?:template|setting|section|its (?:parent|ref|list|related)"
    r"|the order|site settings|[\d,]+ of)\b"
)
_HEADLINES: dict[str, str] = {
    EventKind.REQUEUED: "Queued again",
    EventKind.SUPERSEDED: "Unfinished work gave way to a newer change",
    EventKind.BLOCKED: "Began to wait",
    EventKind.DRAFTED: "Drafted {revision}",
    EventKind.UNCHANGED: "Drafted again, and it came out the same",
    EventKind.VALIDATED: "Checked {revision}",
    EventKind.VERIFIED: "Found at the destination as it should be",
    EventKind.RETRY_SCHEDULED: "Could not be {done}, and will be tried again",
    EventKind.HANDED_BACK: "Put back in the queue before it was {done}",
    EventKind.RESCUED: "Put back in the queue, as its worker had stopped",
    EventKind.READY_FOR_REVIEW: "Sent {revision} to review",
    EventKind.FAILED: "Could not be {done}",
    EventKind.DEAD_LETTERED: "Given up after several tries",
    EventKind.CANCELED: "Canceled{by} before it was {done}",
    EventKind.APPROVED: "Approved{by} ({revision})",
    EventKind.REJECTED: "Rejected{by} ({revision})",
    EventKind.EDITED: "Edited{by}",
    EventKind.EDIT_SET_ASIDE: "An edit{by} was set aside",
    EventKind.REGENERATED: "Sent back{by} to be written again",
    EventKind.RETRIED: "Tried again{by}",
    EventKind.DISMISSED: "Failure dismissed{by}",
    EventKind.PINNED: "Pinned{by}",
    EventKind.RELEASED: "Released from its pin{by}",
    EventKind.RENAMED: "Renamed",
    EventKind.PUBLISHED: "Published {revision}",
    EventKind.UNPUBLISHED: "Taken down",
    EventKind.PARTIAL: "Written, but what was read back differs",
    EventKind.WRITE_FAILED: "Could not be written",
    EventKind.SEARCH_SYNCED: "Search figures were read",
}
_RULE_HEADLINES = {
    "noindex": "A rule took it out of search",
    "refresh": "A rule had its sections written again",
}
_AWAITED: dict[str, str] = {Wait.MODEL: "a model", Wait.REF: "a page that it refers to"}
_FOR_MACHINES = {"lease", "error_class", "request_id", "of_revision"}
_TOLD_ELSEWHERE = {"reviewer", "editor", "texts", "deploy", "to", "rule", "figures"}


class Step(NamedTuple):
    at: str
    event: str
    headline: str
    notes: list[str]
    texts: dict[str, str]
    """These are an editor's own texts, by field."""
    revision: int | None
    run_id: str | None
    deploy: str | None


def narrate(history: Sequence[HistoryEntry]) -> list[Step]:
    """Tell each event, oldest first."""
    steps: list[Step] = []
    last_write: HistoryEntry | None = None
    for entry in history:
        kind, detail = entry["event"], entry["detail"]
        if kind == EventKind.PLANNED:
            headline = "Planned again" if steps or "cause" in detail else "Planned from its source"
            headline += ", but it cannot be drafted" if detail.get("errors") else ""
        elif kind == EventKind.DEPLOYED:
            headline = f"Deploy {detail.get('deploy')} {_outcome(last_write)}"
        elif kind == EventKind.RULE_FIRED:
            headline = _RULE_HEADLINES.get(detail.get("rule", ""), "A rule fired")
        elif kind == EventKind.RELEASED and detail.get("cause") == "search.noindex":
            headline, detail = _headline(entry).replace("from its pin", "into search"), {}
        else:
            headline = _headline(entry)
        last_write = entry if kind in (EventKind.PUBLISHED, EventKind.UNPUBLISHED) else last_write
        texts = {name: _text(text) for name, text in (detail.get("texts") or {}).items()}
        links = entry["revision"], entry["run_id"], detail.get("deploy")
        steps.append(Step(entry["at"], kind, headline, list(_notes(detail)), texts, *links))
    return steps


def _outcome(write: HistoryEntry | None) -> str:
    if write and write["event"] == EventKind.UNPUBLISHED:
        return "took it off the site"
    return f"made revision {write['revision']} live" if write else "made it live"


def _headline(entry: HistoryEntry) -> str:
    kind, detail = entry["event"], entry["detail"]
    # A standing decision is applied by a worker, or in another person's name.
    person = detail.get("reviewer") or detail.get("editor") or entry["by"]
    by = f" by {person}" if person and not _WORKER.fullmatch(person) else ""
    revision = f"revision {entry['revision']}" if entry["revision"] else "the page"
    if kind not in _HEADLINES:
        return kind.replace("_", " ").capitalize() + by
    done = STAGE_DONE.get(entry["stage"] or "", "finished")
    return _HEADLINES[kind].format(revision=revision, by=by, done=done)


def _notes(detail: Mapping[str, Any]) -> Iterator[str]:
    for name, value in detail.items():
        if not value or name in _FOR_MACHINES | _TOLD_ELSEWHERE:
            continue
        match name:
            case "cause":
                yield _cause(str(value))
            case "errors" if isinstance(value, Mapping):
                for field, text in value.items():
                    yield _without_tokens(text if field == "page" else f"{field}: {text}")
            case "from":
                yield f"From {value} to {detail.get('to')}"
            case "expression":
                yield f"By {why_fired(value, detail.get('figures') or {})}"
            case "sources" if isinstance(value, Mapping):
                yield from (_source_read(source, outcome) for source, outcome in value.items())
            case "fields":
                yield f"Changed: {_text(value)}"
            case "findings":
                yield f"Noted: {_text(value)}"
            case "waits_for":
                yield f"For {_AWAITED.get(value, value)}"
            case "environment":
                yield f"Decided in {value}"
            case "content":
                yield "Its text is the same as the published one"
            case "recovered":
                yield "Confirmed after its writer had stopped"
            case "attempt":
                yield from [f"This was try {value}"] if value != 1 else []
            case _:
                yield f"{name.replace('_', ' ').capitalize()}: {_text(value)}"


def _source_read(source: str, outcome: Mapping[str, Any]) -> str:
    read = amounts_read(outcome["counts"]) or "nothing new"
    return f"search.{source}: {outcome['error'] or read}"


def _cause(cause: str) -> str:
    """Reword a stored cause. A column's name keeps its case."""
    if cause == "refresh_after":
        return "Its sections are older than refresh_after"
    if cause in ("search.noindex", "search.refresh"):
        return f"The rule {cause} asked for it"
    if cause.startswith("redo "):
        return f"Someone asked to {cause}"
    if cause.startswith("unusable: "):
        return f"Its row cannot be used, because of {cause.removeprefix('unusable: ')}"
    parts = [(part, _CELL_CHANGE.fullmatch(part)) for part in cause.split("; ")]
    # A cell's own text may look like the syntax around it, and is then left as it is.
    if parts[0][1] and all(cell or not re.search('["→…]', part) for part, cell in parts):
        worded = r"\1 changed from \2 to \3"
        return "; ".join(cell.expand(worded) if cell else part for part, cell in parts)
    if " → " in cause or _CHANGED_PART.match(cause):
        return f"What changed: {cause}"
    return _without_tokens(cause[:1].upper() + cause[1:])


def _without_tokens(text: object) -> str:
    return re.sub(r" ?[^\s:]+:\d+:[0-9a-f]{8}\b", "", _text(text))


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        return "\n".join(f"{name}: {_text(part)}" for name, part in value.items())
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value)

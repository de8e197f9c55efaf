"""Finds the one statement in a query for a database, by that database's quotes and comments."""

import re

NOT_ONE_SELECT = "must be one SELECT statement"

_PLAIN = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_ESCAPING = r"""'(?:[^'\\]|\\.|'')*'"""
_MYSQL = rf"""{_ESCAPING}|"(?:[^"\\]|\\.)*"|`[^`]*`|\#[^\n]*"""
_BRACKETS = rf"{_PLAIN}|\[[^\]]*\]"
_STANDARD = rf"\b[eE]{_ESCAPING}|{_PLAIN}|(?<![\w$])(\$\w*\$).*?\1"
_QUOTED = {"mysql": _MYSQL, "mariadb": _MYSQL, "sqlite": _BRACKETS, "mssql": _BRACKETS}
_NESTS_COMMENTS = ("postgresql", "mssql")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_ONE_QUERY = re.compile(r"([\s(]*(select|with|values|table|from)\b[^;]*)[;\s]*", re.IGNORECASE)


def one_select(query: str, database: str) -> str | None:
    """Return the statement as the database takes it, or None if the query is anything else."""
    if not (found := _ONE_QUERY.fullmatch(code := _code(query, database))):
        return None
    statement, start = query[: found.end(1)], found.start(2)
    if found[2].lower() == "from" and not re.search(r"\bselect\b", code, re.IGNORECASE):
        return f"{statement[:start]}SELECT * {statement[start:]}"
    return statement


def _code(query: str, database: str) -> str:
    """Return the query with spaces in place of its strings, quoted names and comments."""
    not_code = re.compile(rf"{_QUOTED.get(database, _STANDARD)}|--[^\r\n]*|/\*", re.DOTALL)
    parts, at = list[str](), 0
    while found := not_code.search(query, at):
        end = found.end()
        if found[0] == "/*":
            end = _end_of_comment(query, end, nests=database in _NESTS_COMMENTS)
        parts += query[at : found.start()], " " * (end - found.start())
        at = end
    return "".join(parts) + query[at:]


def _end_of_comment(query: str, start: int, *, nests: bool) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(query, start):
        depth += -1 if mark[0] == "*/" else nests
        if not depth:
            return mark.end()
    return len(query)

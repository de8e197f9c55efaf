"""Compiled SQL that engines share. Each step of a run opens the ledger, and would compile anew."""

from typing import Any

_MOST_STATEMENTS = 2000


class StatementCache(dict[Any, Any]):
    """SQLAlchemy's keys begin with an engine's own dialect object. These begin with its driver."""

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get((key[0].driver, *key[1:]), default)

    def __setitem__(self, key: Any, compiled: Any) -> None:
        if len(self) >= _MOST_STATEMENTS:
            self.clear()
        super().__setitem__((key[0].driver, *key[1:]), compiled)

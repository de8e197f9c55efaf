"""The record by which a destination knows which site and ledger wrote to it last."""

from typing import NamedTuple, Self

import orjson

from seo_pipeline.domain.errors import NeedsDecision


class ForeignDestination(NeedsDecision):
    """The destination holds pages that this ledger does not know."""


class Owner(NamedTuple):
    site: str
    ledger: str
    mark: str
    """Each writer leaves a new one, so that a copy of its ledger can tell that it is behind."""

    @property
    def record(self) -> bytes:
        return orjson.dumps(self._asdict(), option=orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def parse(cls, record: bytes | None) -> Self | None:
        """A record that a power cut has emptied counts as none."""
        try:
            fields = orjson.loads(record or b"")
            return cls(*(str(fields[name]) for name in cls._fields))
        except (orjson.JSONDecodeError, KeyError, TypeError):
            return None

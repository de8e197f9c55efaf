"""The errors that every layer may raise or meet."""

from pathlib import Path

from seo_pipeline.domain.plain_text import plain


class InputError(Exception):
    """The usage, configuration, template or source is bad. Nothing changed; commands exit 2."""

    def __init__(self, cause: str, file: Path | str | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause = cause
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        # A cause may quote a header, and Dagster prints errors as they are.
        return plain(f"{place}: {self.cause}" if place else self.cause)


class NeedsDecision(InputError):
    """Nothing was changed, and a person must choose the way on. Commands exit 3."""

    mark = ""
    """This names what was found, so that `confirm` accepts only that."""


class PageError(Exception):
    """One page cannot be made from its row. The other pages go on."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(field, cause)
        self.field = field
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}"


class LedgerUnavailable(Exception):
    """The database cannot be reached or written now. The transaction may or may not be in."""


class StorageFault(LedgerUnavailable):
    """A database is damaged, full or barred to us. Unlike an outage, it is not waited out."""


class LedgerDamaged(StorageFault):
    """Only a restore mends this."""


class UnfitReply(ValueError):
    """A model's reply is whole, but is not what was asked for."""


class Superseded(Exception):
    """A person decided on what a screen showed, and something else has taken its place."""

"""How environments share one ledger: their sites, pauses and leases are stored as `NAME@ENV`.

Production's keep their plain names. Nothing above the ledger sees a stored name.
"""


def stored_name(name: str, environment: str | None) -> str:
    return f"{name}@{environment}" if environment else name


def split(stored: str) -> tuple[str, str | None]:
    """Return the plain name and its environment, which is None for production."""
    name, _, environment = stored.partition("@")
    return name, environment or None

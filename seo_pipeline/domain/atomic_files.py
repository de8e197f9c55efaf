"""Small files that one process changes while others may be reading them."""

from pathlib import Path
from uuid import uuid4


def replace_text(file: Path, text: str) -> None:
    """Give a file this text in one step, unless it has it. Raises `OSError`."""
    data = text.encode()
    if file.exists() and file.read_bytes() == data:
        return
    draft = file.with_name(f"{file.name}.{uuid4().hex}")
    try:
        draft.write_bytes(data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)

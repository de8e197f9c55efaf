"""Small files that one process changes while others may be reading them."""

import os
import shutil
from pathlib import Path
from uuid import uuid4


def replace_text(file: Path, text: str) -> bool:
    """Give a file this text in one step, and tell whether it had another. Raises `OSError`."""
    data = text.encode()
    if file.exists() and file.read_bytes() == data:
        return False
    draft = file.with_name(f"{file.name}.{uuid4().hex}")
    try:
        with draft.open("wb") as opened:
            opened.write(data)
            opened.flush()
            os.fsync(opened.fileno())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    return True

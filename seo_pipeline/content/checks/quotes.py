"""A finding on a model's text ends with the very words at fault, so that they can be marked."""

import re
from collections.abc import Iterable

from seo_pipeline.domain.wording import listed

_MOST_QUOTED = 20
_QUOTE = re.compile(r"“(.+?)”(?=, “| and \d+ more$|$)", re.DOTALL)


def quoted(words: Iterable[str]) -> str:
    return listed([f"“{text}”" for text in dict.fromkeys(words)], most=_MOST_QUOTED)


def words_at_fault(message: str) -> list[str]:
    return _QUOTE.findall(message)

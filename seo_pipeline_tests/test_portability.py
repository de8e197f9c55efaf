"""The source works on each Python that it claims, whichever one runs these tests."""

import re
from pathlib import Path

import seo_pipeline

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python, 3.11.2, mismatches `(?:x)*+`. Write `(?>(?:x)*)`, which is the same."""
    files = Path(seo_pipeline.__file__).parent.rglob("*.py")
    assert [file.name for file in files if POSSESSIVE_GROUP.search(file.read_text("utf-8"))] == []

"""Applies the rules that are sound in a text's language."""

import re

from seo_pipeline.content.checks.claims.doubt import Doubt
from seo_pipeline.content.checks.claims.evidence import Evidence

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")


def doubts(text: str, evidence: Evidence, language: str) -> list[Doubt]:
    if not language.startswith("en") or text.istitle():
        return []
    names = (m for m in _NAME.finditer(text) if not evidence.words >= set(m[0].lower().split()))
    return [Doubt(*name.span(), "name") for name in names]

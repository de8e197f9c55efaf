"""Finds the words of a model's text that its facts do not support, with no model of its own."""

from seo_pipeline.content.checks.claims.doubt import Doubt
from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.rules import doubts
from seo_pipeline.content.checks.claims.splitter import sentences

__all__ = ["Doubt", "Evidence", "doubts", "sentences"]

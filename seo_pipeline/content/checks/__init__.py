"""Checks of a page's content. Each gives findings and changes nothing."""

from seo_pipeline.content.checks.own import CheckedPage
from seo_pipeline.content.checks.structure import structure_findings
from seo_pipeline.domain.content import Finding

__all__ = ["CheckedPage", "Finding", "structure_findings"]

"""Checks of a page's content. Each gives findings and changes nothing."""

from seo_pipeline.content.checks.structure import structure_findings

__all__ = ["structure_findings"]

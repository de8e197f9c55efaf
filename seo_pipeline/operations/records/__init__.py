"""The audit trail's content: what happened to a partition or in a deploy, page by page."""

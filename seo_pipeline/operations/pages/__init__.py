"""Finding and listing pages, and one page's history and revisions. Nothing here writes."""

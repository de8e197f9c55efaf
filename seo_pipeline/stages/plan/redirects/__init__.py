"""Plans the redirects that a site declares: its table, aliases, and pages that lead elsewhere."""

"""Plans the redirects that a site declares: its table, aliases, and pages that lead elsewhere.

A moved page's old paths stay in the ledger's `objects`, as that page's. Every other redirect is
worked out anew by each plan, and only the differences are stored. A stored one names its target by
page id, so a deploy finds the live path by one join.

`planning` has `declared` and `former_urls` fill a `graph`, whose `targets` follow each old URL to
its end. `table` reads the table of redirects, and `row_paths` the paths that rows declare.
"""

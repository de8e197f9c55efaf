"""The plan stage turns a site's files into the jobs that make the ledger agree with them.

`reader` turns rows into desired pages, `dependencies` puts prerequisites first, `resolver` gives
pages their URLs, `diff` finds what changed, `guard` decides whether a person must confirm, and
`writer` stores the result with its `causes`. `planner` runs them under the site's plan lease.
`shortcut` gives `diff` only an `excerpt` of the site, if the last plan's `row_index` allows it.
"""

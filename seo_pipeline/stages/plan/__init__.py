"""Planning: from a site's files to the jobs that would make the ledger agree with them.

`reading` turns rows into wanted pages, `ordering` puts prerequisites first, `resolving` gives
pages their URLs and finds which changed, `guard` decides whether a person must look, and
`applying` writes the result. `planner` runs them under the site's plan lease.
"""

"""Audit: compare the ledger, the destination and the sitemaps, with no lease and no write there.

`auditing` runs it, `survey` holds what its parts share, and `notes` what they remember. `files`
judges each file alone, `structure` the ties between files, and `live` a sample of the served site.
"""

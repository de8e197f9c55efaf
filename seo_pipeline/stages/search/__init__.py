"""Brings search figures into the ledger. It changes no page: the plan's rules do that.

`sync` runs a reader for each source (`bulk`, `console`, `logs`), and `browser_export` stores a file
that a person imports. Each writes through a `recorder`, a day to a transaction, and `sums` then
adds up each page's two windows. Traffic is kept by URL, so a new redirect changes only which page a
URL is matched to. Figures are no input of a page, so new ones requeue nothing.
"""

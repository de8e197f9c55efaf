"""Turns a site's tables into desired pages. It needs no ledger.

`fit` checks the settings against the columns, `reader` makes the pages, with `groups` for
`group_by` and `translations` for locales, and `dependencies` puts prerequisites first.
"""

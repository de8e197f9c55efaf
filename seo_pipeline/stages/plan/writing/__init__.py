"""Stores a diff in the ledger.

`writer` saves its pages and jobs, `partitioner` gives each page a partition, and `causes` says why
each job was queued.
"""

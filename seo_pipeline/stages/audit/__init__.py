"""The audit compares the ledger with the destination, where it takes no lease and writes nothing.

`auditor` runs it, `context` has what its parts share, and `store` what they have seen.
`files` checks each file, `structure` the links between them, and `live` the site as it is served.

A publish may run beside it. So it asks the ledger again after each read, and passes over any file
that was being written or that a deploy is due to change.
"""

"""The audit compares the ledger with the destination, where it takes no lease and writes nothing.

`auditor` runs it, `context` has what its parts share, and `store` what they have seen.
`files` checks each file, `structure` the links between them, and `live` the site as it is served.
"""

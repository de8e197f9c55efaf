"""The validate stage checks each revision. Only one that passes can be published.

`validator` loads a batch and `compute` checks each page alone. `broken_links` and `twins` compare
it with the rest of the site, and `commit` records what follows from the findings.
"""

"""Takes over what a destination holds, so that the next plan keeps its URLs.

`adopter` runs it: `survey` reads the destination, `matching` finds each page's row, and `takeover`
records what may be replaced. A restored ledger catches up in the same way, by our own files alone.
"""

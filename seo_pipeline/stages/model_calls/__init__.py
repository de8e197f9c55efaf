"""Calls to models under the shared budget, for sections, for a judge and for trials.

`fetcher` makes the calls and stores the replies. `handler` keeps a stage's jobs waiting for them.
"""

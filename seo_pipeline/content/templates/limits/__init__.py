"""The limits on a template's time and memory, so that a bad row fails only its own page.

`meter` has the limits and keeps the count for one run. The other modules tell it, ahead of the
work, what a filter, an operator or some HTML will cost.
"""

"""The draft stage turns a job's input, and the sections that models write, into a revision.

`drafter` loads a batch, `compute` renders it and `commit` records the results.
"""

"""Validate: the checks on a revision, and what follows from their findings."""

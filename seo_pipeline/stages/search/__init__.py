"""Brings search figures into the ledger. It changes no page: the plan's rules do that."""

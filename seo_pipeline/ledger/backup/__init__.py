"""Backups: one file that holds a whole ledger, and restores on either database."""

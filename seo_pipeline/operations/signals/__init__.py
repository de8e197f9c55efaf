"""Syncing, importing and reporting search figures. None means not known, and never zero."""

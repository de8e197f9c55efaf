"""Locales as people choose them and read about them, and their catalogs of messages."""

"""Readers of search figures: Search Console's API and exports, and web server logs."""

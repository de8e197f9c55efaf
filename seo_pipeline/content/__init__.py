"""Rows to URLs, HTML, findings and sitemap XML. No database, no network."""

"""SQL as a source: a query of a database, or one over the site's `tables`."""

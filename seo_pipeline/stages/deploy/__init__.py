"""Deploy: completing a site's links, sitemaps and redirects, and releasing it as one batch."""

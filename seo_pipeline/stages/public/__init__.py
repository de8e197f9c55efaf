"""Writing to a site's destination, for the publish, sitemap and deploy stages alike."""

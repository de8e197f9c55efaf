"""The publish stage, and the site writer that the sitemap and deploy stages share."""

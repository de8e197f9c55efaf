"""A WordPress site, through its REST API. `seo-pipeline.php` is the optional plugin."""

from seo_pipeline.destinations.wordpress.destination import WordPressDestination

__all__ = ["WordPressDestination"]

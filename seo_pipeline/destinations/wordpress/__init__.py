"""A WordPress site, through its REST API. `seo-pipeline.php` is the optional plugin."""

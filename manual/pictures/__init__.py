"""The manual's pictures of the console and of Dagster, taken from copies of the example site."""

"""`python -m seo_pipeline` is the command line."""

from seo_pipeline.cli import main

main()

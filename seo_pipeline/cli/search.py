"""The commands `search sync` and `search import`."""

from seo_pipeline.cli import options

app = options.App(help="Read search figures, and report on them.", no_args_is_help=True)

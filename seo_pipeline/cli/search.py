"""The commands `search sync` and `search import`."""

from seo_pipeline.cli import options, search_report

app = options.App(help="Read search figures, and report on them.", no_args_is_help=True)


app.command()(search_report.report)

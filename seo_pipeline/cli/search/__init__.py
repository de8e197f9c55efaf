"""The commands under `search`."""

from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.search import import_export, report, sync

app = App(help="Read search figures, and report on them.")
app.command()(sync.sync)
app.command("import")(import_export.import_)
app.command()(report.report)

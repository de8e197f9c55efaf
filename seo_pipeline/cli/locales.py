"""The command `locales extract`."""

from seo_pipeline.cli import options
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import exit_on_errors, report_sites, say
from seo_pipeline.config.project import load_project
from seo_pipeline.domain.wording import listed
from seo_pipeline.operations.locales import extraction

app = App(help="Keep the translations of templates' own words.")


@app.command()
def extract(shared: options.Shared) -> None:
    """Write the templates' messages to each `locales/CODE.po`.

    It counts what is translated and missing. It keeps translations, comments and headers, and
    writes nothing while a file is broken. An entry that is no longer used becomes obsolete, and
    comes back with its message. The values of a message such as `_(row.kind)` are yours to add; a
    site with one keeps all its translations active.
    """
    project = load_project(shared.project)
    sites = extraction.extract(project, project.select(shared.site))
    errors = shared.load_errors(project)
    report_sites(sites, shared.json, _show, errors=errors)
    exit_on_errors(errors, shared.json, failed=False)


def _show(name: str, done: extraction.Extracted) -> None:
    if not done["locales"]:
        return say(f"{name}: no `locales` in site.yaml, so there is nothing to translate")
    say(name, "bold")
    for code, own in done["locales"].items():
        counts = f"{own['translated']:,} translated, {own['missing']:,} missing"
        obsolete = f", {own['obsolete']:,} obsolete" * bool(own["obsolete"])
        state = "written" if own["changed"] else "unchanged"
        say(f"  {code}: {counts}{obsolete} ({own['file']}, {state})")
    if done["computed"]:
        say(f"  The message is not quoted text at {listed(done['computed'])}.")
        say("  Add its values to each file yourself. No translation is made obsolete.")

"""Dagster's plan and `dev` say each notice and each cause once."""

from contextlib import closing

from seo_pipeline.operations import file_watch
from seo_pipeline.operations.live_preview import open_preview
from seo_pipeline_tests.support.outcomes import town


def test_the_log_the_metadata_and_dev_say_the_same(bench, project, monkeypatch):
    monkeypatch.setattr(file_watch, "QUIET", 0)
    project.rows += [town("", f"Nameless {n}") for n in range(9)]
    project.save()
    table = project.directory / "towns.csv"
    header, *rows = table.read_text().splitlines()
    table.write_text(f"{header},\n" + "".join(f"{row},stray\n" for row in rows))
    result = bench.execute("towns_plan")
    log = [entry.user_message for entry in bench.instance.all_logs(result.run_id)]
    tables = [
        cell
        for event in result.all_events
        if event.is_successful_output
        for name, value in event.step_output_data.metadata.items()
        if name in ("problems", "notices")
        for record in value.records
        for cell in record.data.values()
    ]
    with closing(open_preview(project.directory, None)) as preview:
        panel = [finding.message for finding in preview.at("/").findings]
    cause, notice = panel
    assert cause.startswith("9 rows not used: ")
    assert "no name" in notice
    assert (log.count(cause), log.count(notice), tables) == (1, 1, panel)

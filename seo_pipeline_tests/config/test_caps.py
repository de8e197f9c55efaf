import pytest

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.caps import dagster_settings, stage_caps
from seo_pipeline.domain.errors import InputError


def test_a_project_without_a_file_takes_the_shipped_one():
    assert (example_directory() / "site.yaml").is_file()
    assert dagster_settings(example_directory())["telemetry"] == {"enabled": False}
    stages = {"draft", "validate", "publish", "sitemap", "deploy"}
    assert set(stage_caps(example_directory())) == stages


@pytest.mark.parametrize(
    "section", ["concurrency: {runs: %s}", "run_coordinator: {config: %s}", "run_queue: %s"]
)
def test_each_spelling_overrides_only_the_stages_it_caps(tmp_path, section):
    defaults = stage_caps(tmp_path)
    limits = "[{key: stage, value: draft, limit: 7}, {key: team, value: deploy, limit: 9}]"
    (tmp_path / "dagster.yaml").write_text(section % f"{{tag_concurrency_limits: {limits}}}")
    assert stage_caps(tmp_path) == defaults | {"draft": 7}


@pytest.mark.parametrize("value", ["", ", value: {applyLimitPerUniqueValue: true}"])
def test_a_limit_on_the_whole_key_caps_every_stage(tmp_path, value):
    (tmp_path / "dagster.yaml").write_text(
        "run_queue:\n  tag_concurrency_limits:\n"
        f"  - {{key: stage, value: deploy, limit: 1}}\n  - {{key: stage, limit: 5{value}}}\n"
    )
    caps = stage_caps(tmp_path)
    assert caps.pop("deploy") == 1
    assert set(caps.values()) == {5}


@pytest.mark.parametrize("limit", ["0", "many", "[1"])
def test_bad_limit_names_its_line(tmp_path, limit):
    (tmp_path / "dagster.yaml").write_text(
        f"run_queue:\n  tag_concurrency_limits:\n  - {{key: stage, value: draft, limit: {limit}}}"
    )
    with pytest.raises(InputError) as caught:
        stage_caps(tmp_path)
    assert (caught.value.file, caught.value.line) == (tmp_path / "dagster.yaml", 3)


def test_settings_are_read_as_dagster_reads_them(tmp_path):
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: no}")
    assert dagster_settings(tmp_path) == {"telemetry": {"enabled": False}}

import pytest

from seo_pipeline.config.project import load_site
from seo_pipeline.domain.errors import InputError


@pytest.mark.parametrize(
    ("hook", "cause"),
    [
        ({"kind": "command"}, "argv: a command needs a program"),
        ({"kind": "command", "argv": "rsync -a"}, "argv: must be a list"),
        ({"kind": "command", "argv": ["x"], "url_env": "A"}, "url_env: belongs to a webhook"),
        ({"kind": "command", "argv": ["x"], "timeout": "0s"}, "timeout: must be greater than 0"),
        ({"kind": "webhook"}, "url_env: a webhook needs"),
        ({"kind": "webhook", "url_env": "https://a.example/hush"}, "not its value"),
        ({"kind": "webhook", "url": "https://a.example/hush"}, "did you mean 'url_env'"),
        ({"kind": "webhook", "url_env": "A", "events": ["done"]}, "events: must be 'deploy'"),
    ],
)
def test_a_bad_hook_is_refused_with_its_cause(project, hook, cause):
    project.config["deploy"] = {"hooks": [hook]}
    project.save()
    with pytest.raises(InputError) as refusal:
        load_site(project.directory)
    assert cause in str(refusal.value)
    assert "hush" not in str(refusal.value)

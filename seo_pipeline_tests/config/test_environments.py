import os

import pytest

from seo_pipeline.config.project import current_project, load_project, load_site, load_what_loads
from seo_pipeline.domain.errors import InputError
from seo_pipeline_tests.support.environments import within

S3 = "{kind: s3, bucket: b, prefix: site/en, endpoint_url: 'http://127.0.0.1:9'}"
WORDPRESS = "{kind: wordpress, url: 'http://127.0.0.1:9', username: u, password_env: P, under: a}"


def staging(destination="{path: stage}", *more, base_url="https://staging.example"):
    """Its lines are the name, base_url, destination and then `more`."""
    lines = [f"base_url: {base_url}", f"destination: {destination}", *more]
    return "environments:\n  staging:\n" + "".join(f"    {line}\n" for line in lines)


def in_staging(directory):
    with within("staging"):
        return load_site(directory).config


def refusal(directory):
    with pytest.raises(InputError) as raised:
        load_project(directory)
    return raised.value


def test_declaring_one_changes_nothing_in_production(write_site):
    before = load_site(write_site()).config.model_dump_json()
    assert load_site(write_site(staging())).config.model_dump_json() == before


def test_settings_are_laid_over_production_but_for_what_reaches_outside(write_site):
    production = """\
vars: {phone: "1", brand: {name: Shops, colour: red}}
queue: {max_attempts: 2, lease: 5s}
destination: {path: public, host: nginx}
deploy:
  batch_size: 7
  confirm_live: true
  hooks: [{kind: command, argv: ["true"]}]
  indexnow: {key_env: KEY, endpoint: "http://127.0.0.1:9"}
"""
    own = "vars: {brand: {colour: grey}}", "queue: {lease: 9s}", "automation: manual", "title:"
    config = in_staging(write_site(production + staging("{path: stage}", *own)))
    assert (config.name, config.title, config.automation) == ("shops", "shops", "manual")
    assert (config.base_url, config.noindex) == ("https://staging.example", True)
    assert (config.destination.path, config.host) == ("stage", "nginx")
    assert config.vars == {"phone": "1", "brand": {"name": "Shops", "colour": "grey"}}
    assert (config.queue.max_attempts, config.queue.lease) == (2, 9)
    deploy = config.deploy
    assert (deploy.batch_size, deploy.hooks, deploy.indexnow) == (7, [], None)
    assert not deploy.confirm_live


@pytest.mark.parametrize(
    ("production", "own", "identity"),
    [
        (S3, "{prefix: site/english}", "s3:http://127.0.0.1:9/b/site/english"),
        (S3, "{bucket: c}", "s3:http://127.0.0.1:9/c/site/en"),
        (S3, "{path: stage}", "directory:stage"),
        (WORDPRESS, "{kind: directory, path: stage}", "directory:stage"),
        (WORDPRESS, "{under: b}", "wordpress:http://127.0.0.1:9/b (page)"),
        ("{path: public}", "{path: public-stage}", "directory:public-stage"),
    ],
)
def test_a_destination_is_merged_only_with_its_own_kind(write_site, production, own, identity):
    config = in_staging(write_site(f"destination: {production}\n{staging(own)}"))
    assert config.destination.identity() == identity


@pytest.mark.parametrize(
    ("production", "own"),
    [
        ("{path: public}", "{host: nginx}"),
        ("{path: public}", "{path: ./a/../public/}"),
        ("{path: public}", "{path: Public}"),
        ("{path: public}", "{path: public/stage}"),
        ("{path: out/live}", "{path: out}"),
        ("{path: public}", "{path: link/stage}"),
        (S3, "{region: eu}"),
        (S3, "{prefix: /site/}"),
        (S3, "{prefix: ''}"),
        (S3, "{prefix: site/en/stage, endpoint_url: 'http://LOCALHOST:9/'}"),
        (WORDPRESS, "{username: other}"),
        (WORDPRESS, "{under: /a/stage/}"),
        (WORDPRESS, "{under: null, url: 'https://127.0.0.1:9/'}"),
        ("{kind: 'own:Place', room: 1}", "{room: 1}"),
    ],
)
def test_it_cannot_write_to_production(write_site, production, own):
    directory = write_site(f"destination: {production}\n{staging(own)}")
    os.symlink(directory / "public", directory / "link")
    error = refusal(directory)
    assert "staging.destination: is, contains or lies in that of production" in error.cause
    assert error.line == 15


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("environments: [staging]", 11, "environments: must be a mapping"),
        ("environments:\n  staging:", 12, "staging.base_url: is required"),
        ("environments:\n  staging: {base_url: x}", 12, "staging.destination: is required"),
        ("environments:\n  Production: {}", 12, "is the top level of this file"),
        ("environments:\n  qa: {}\n  QA: {}", 13, "differs only by case from 'qa'"),
        (staging().replace("staging:", "../x:"), 12, "cannot be a name"),
        (staging(base_url="staging.example"), 13, "staging.base_url: must start with https://"),
        (staging(base_url="https://SHOPS.example/"), 13, "base_url: is also that of production"),
        (staging("stage"), 14, "staging.destination: must be a mapping"),
        (staging("{kind: [1]}"), 14, "there is no kind of destination"),
        (staging("{pth: stage}"), 14, "did you mean 'path'"),
        (staging("{path: .}"), 14, "contains the site's own folder"),
        (staging("{path: .seo-pipeline/x}"), 14, "overlaps the project's state"),
        (staging("{path: s}", "page_types: {}"), 15, "unknown key 'page_types'"),
        (staging("{path: s}", "noindex: maybe"), 15, "staging.noindex: must be true or false"),
        (staging("{path: s}", "queue: {lease: soon}"), 15, "staging.queue.lease: 'soon' is not"),
        (staging("{path: s}", "deploy: {indexnow: {key_env: K}}"), 15, "would announce pages"),
        (
            staging() + "  qa: {base_url: 'https://qa.example', destination: {path: stage/qa}}",
            15,
            "qa.destination: is, contains or lies in that of staging",
        ),
    ],
)
def test_a_fault_has_its_line_even_when_production_is_chosen(write_site, text, line, cause):
    error = refusal(write_site(text))
    assert cause in error.cause
    assert (error.file.name, error.line) == ("site.yaml", line)


def test_it_cannot_write_to_another_site(write_site, tmp_path):
    write_site(folder="north", name="north")
    south = write_site(staging("{path: ../north/public/x}"), folder="south", name="south")
    error = refusal(tmp_path)
    assert "that of the site 'north' in production" in error.cause
    assert (error.file.parent, error.line) == (south, 14)
    assert list(load_what_loads(tmp_path).sites) == ["north"]


def test_only_the_sites_that_have_it_are_in_it(write_site, tmp_path):
    write_site(folder="north", name="north")
    write_site(staging(), folder="south", name="south")
    with within("production"):
        assert list(current_project(tmp_path).sites) == ["north", "south"]
    with within("staging"):
        project = current_project(tmp_path)
        assert (list(project.sites), project.broken) == (["south"], {})
        with pytest.raises(InputError, match="the site 'north' has no environment 'staging'"):
            project.select("north")
    with within("stage"):
        assert "'stage'; the known ones are production, staging" in refusal(tmp_path).cause

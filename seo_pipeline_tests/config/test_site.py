import json

import pytest

from seo_pipeline.config.project import load_site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.errors import InputError


def page_type(name, more=""):
    required = "source: a.csv, key: id, url: /a/, title: A, description: A., template: a.html"
    return f"  {name}: {{{required}, {more}}}\n"


def refusal(directory):
    with pytest.raises(InputError) as caught:
        load_site(directory)
    assert caught.value.file == directory / "site.yaml"
    return caught.value


def test_defaults(write_site):
    config = load_site(write_site("vars:\nqueue:\nhome:\n")).config
    assert (config.title, config.vars, config.queue.lease) == ("shops", {}, 60)
    assert config.home is not None
    assert config.page_types["shop"].source.path == "shops.csv"
    assert config.page_types["shop"].identity == ["id"]


@pytest.mark.parametrize(
    ("value", "on"), [("false", False), ("off", False), ("true", True), ("{template: h}", True)]
)
def test_home_switch(write_site, value, on):
    assert (load_site(write_site(f"home: {value}\n")).config.home is not None) == on


def test_yaml_does_not_guess(write_site):
    config = load_site(
        write_site(
            "    noindex: true\n    priority: 10\n    where: no\n    columns: {2024: integer}\n"
            "language: no\ntitle: 1984\nrobots: no\n"
            "vars: {day: 2024-02-30, zip: 00417, at: 12:30, country: NO, 1: 2.5, on: true,\n"
            '  face: "\\ud83d\\ude00"}\n'
        )
    ).config
    shop = config.page_types["shop"]
    assert (shop.noindex, shop.priority, shop.where) == ("true", "10", "false")
    assert shop.columns == {"2024": "integer"}
    assert (config.language, config.title, config.robots) == ("no", "1984", False)
    assert config.vars == {
        "day": "2024-02-30",
        "zip": "00417",
        "at": "12:30",
        "country": "NO",
        "1": 2.5,
        "on": True,
        "face": "😀",
    }


def test_anchors_merge_and_may_be_overridden(write_site):
    site = load_site(write_site("  stall: {<<: *s, title: Stall}\n", swap=("shop:", "shop: &s")))
    stall = site.config.page_types["stall"]
    assert (stall.title, stall.template) == ("Stall", "shop.html")


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        ("HTTPS://Shops.Example/Atlas/", "https://shops.example/Atlas"),
        ("https://straße.example:443/", "https://xn--strae-oqa.example"),
        ("http://127.0.0.1:8000/größe/a%20b", "http://127.0.0.1:8000/gr%C3%B6%C3%9Fe/a%20b"),
    ],
)
def test_base_url_is_normalised(write_site, given, normal):
    assert load_site(write_site(swap=("https://shops.example", given))).config.base_url == normal


@pytest.mark.parametrize(
    "url",
    [
        *("shops.example", "ftp://a.example", "https://", "https://a.example/?", "https://a/#b"),
        *("https://me:hunter2@a.example", "https://a b", "https://a:x", "https://a..b"),
    ],
)
def test_bad_base_url(write_site, url):
    error = refusal(write_site(swap=("https://shops.example", url)))
    assert (error.line, error.cause.split(":")[0]) == (2, "base_url")
    assert "hunter2" not in str(error)


@pytest.mark.parametrize(
    ("more", "line", "cause"),
    [
        ("titel: A\n", 11, "unknown key 'titel'; did you mean 'title'?"),
        ("queue:\n  backoff:\n    frist: 1s\n", 13, "did you mean 'first'?"),
        ("    zzz: 1\n", 11, "choose from"),
        ("    key: other\n", 11, "duplicate key 'key', first given on line 6"),
        ("    group_by: town\n", 11, "not both"),
        ("    order_by: town\n", 11, "needs group_by"),
        ("    require:\n    - a\n    - a\n", 13, "named twice"),
        ("    columns: {a: float}\n", 11, "'number'"),
        ("    parent:\n      column: a\n      type: shops\n", 13, "did you mean 'shop'?"),
        ("    refs:\n      near: {type: shop, column: [a, b]}\n", 12, "(id), but names 2"),
        ("    refs:\n      a/b: {type: shop, column: a}\n", 12, "cannot be a name"),
        (page_type("a.b"), 11, "cannot be a name"),
        ("timezone: Europe/Olso\n", 11, "not a time zone"),
        ("timezone: Europe\n", 11, "not a time zone"),
        ("language: en_US\n", 11, "not a language tag"),
        ("home: index.html\n", 11, "true, false or"),
        ("models: {a: {provider: openai, model: m, api_key_env: sk-1}}\n", 11, "not its value"),
        ("destination: {kind: s3, bucket: b, endpoint_url: s3.example}\n", 11, "https:// URL"),
        ("vars:\n  a:\n  - 1\n  - .nan\n", 14, "JSON cannot hold"),
        ("vars: {a: 99999999999999999999}\n", 11, "64 bits"),
        ("vars: {a: !!binary aGk=}\n", 11, "!!binary"),
        ("vars: &v {a: *v}\n", 11, "holds itself"),
        ("queue: {lease: 60}\n", 11, "not a duration"),
        ("queue: {lease: 0s}\n", 11, "greater than 0"),
        ("queue: {max_attempts: true}\n", 11, "must be a number"),
        ("publishing: {change_guard: {removed: 10}}\n", 11, "less than or equal to 1"),
        ("destination: {path: .}\n", 11, "site's own folder"),
        ("destination: {path: public/../..}\n", 11, "site's own folder"),
        ("destination: {path: .seo-pipeline/out}\n", 11, "project's state"),
        ("destination: {path: site.yaml}\n", 11, "is a file"),
        ("title: {{ row.name }}\n", 11, "in quotes"),
        ("title: {{ row.name }} today\n", 11, "in quotes"),
        ("title: Shops: all\n", 11, "in quotes"),
        ('title: "Shops\nlanguage: en\n', 11, "not valid YAML"),
        ("vars:\n\ta: 1\n", 12, "not tabs"),
        ("title:\xa0Shops\nlanguage: en\n", 11, "line 11 has a no-break space"),
        ("title: \x07\n", 11, "control character"),
    ],
)
def test_bad_setting_names_line_and_cause(write_site, more, line, cause):
    error = refusal(write_site(more))
    assert cause in error.cause
    assert error.line == line


@pytest.mark.parametrize(
    ("swap", "line", "cause"),
    [
        (("name: shops", "name: my shops"), 1, "cannot be a name"),
        (("name: shops", "#"), 1, "name: is required"),
        (("    key: id\n", ""), 4, "needs key"),
        (("    url: /shop/\n", ""), 4, "page_types.shop.url: is required"),
        (("template:", "tempalte:"), 10, "did you mean 'template'?"),
        (("shops.csv", "{path: a, encoding: hex}"), 5, "not a text encoding"),
        (("shops.csv", "{path: a, delimiter: ab}"), 5, "cannot separate cells"),
    ],
)
def test_bad_required_setting(write_site, swap, line, cause):
    error = refusal(write_site(swap=swap))
    assert cause in error.cause
    assert error.line == line


def test_a_type_may_be_its_own_parent_but_types_may_not_form_a_cycle(write_site):
    under = "parent: {{type: {}, column: up}}".format
    tree = load_site(write_site(page_type("a", under("b")) + page_type("b", under("b"))))
    assert tree.config.page_types["b"].parent.type == "b"
    types = page_type("a", under("b")) + page_type("b", under("c")) + page_type("c", under("b"))
    error = refusal(write_site(types))
    assert (error.line, error.cause.split(": ")[-1]) == (12, "b -> c -> b")


@pytest.mark.parametrize("home", ["false", "true"])
def test_snapshot_round_trips(write_site, home):
    config = load_site(
        write_site(
            "    structured_data: {'@type': Shop, opened: 2020-01-01, tags: [1, 2.0, null]}\n"
            + page_type("area", "refs: {top: {type: shop, column: top, wait: yes}}, noindex: no")
            + f"home: {home}\nqueue: {{lease: 1.5ms, backoff: {{first: 0.07h}}}}\n"
            + "publishing: {change_guard: {removed: null}}\n",
            swap=("shops.example", "bücher.example/größe/"),
        )
    ).config
    snapshot = json.dumps(config.model_dump(mode="json"))
    again = SiteConfig.model_validate(json.loads(snapshot))
    assert again == config
    assert json.dumps(again.model_dump(mode="json")) == snapshot
    assert list(again.page_types) == ["shop", "area"]
    assert again.publishing.change_guard.removed is None


def test_line_of_falls_back_to_the_nearest_key_above(write_site):
    site = load_site(write_site("    require:\n    - a\n    - b\n"))
    assert site.line_of("page_types", "shop", "require", 1) == 13
    assert site.line_of("page_types", "shop", "where") == 4
    assert site.line_of("layout") is None
    assert str(site.error("no", "base_url")) == f"{site.file}:2: no"

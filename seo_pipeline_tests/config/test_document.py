"""Whatever `site.yaml` holds, it gives a site or an error with its file and line."""

import json
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config import document, text
from seo_pipeline.config.caps import stage_caps
from seo_pipeline.config.document import parse_yaml
from seo_pipeline.config.site_file import read_variants
from seo_pipeline.content.locales import po_file
from seo_pipeline.domain.errors import InputError

FILE = Path("site.yaml")
EXAMPLE = (Path(__file__).parents[2] / "data" / "site.yaml").read_text("utf-8")
SMALL = """\
name: shop
base_url: https://shop.example
language: en
timezone: Europe/Paris
vars: {a: 1}
locales: {de: {prefix: /de}}
queue: {lease: 5s}
destination: {kind: directory, path: out}
feeds: {new: {type: item, url: /feed.xml, limit: 5}}
environments: {staging: {base_url: "https://staging.example", destination: {path: trial}}}
page_types:
  item:
    source: rows.csv
    key: id
    url: "/{{ row.id }}/"
    title: "{{ row.name }}"
    description: d
    template: item.html
    columns: {price: number}
    lists: {more: {type: item, order_by: price, limit: 3}}
    structured_data: {"@type": Thing}
"""
seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def levels(first, form, count=10):
    aliases = (", ".join([f"*a{n}"] * 9) for n in range(count))
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n}: &a{n} {form % own}\n" for n, own in enumerate(aliases, 1)
    )


MERGES = levels("{x: 1}", "{<<: [%s]}")


@pytest.mark.parametrize(
    ("source", "line", "limit"),
    [
        (MERGES, 6, "200,000 values"),
        (levels("[]", "[%s]"), 7, "200,000 values"),
        (levels("x" * 2000, "[%s]", 4), 5, "10,000,000 characters"),
        ("a: {<<: {b: {" + MERGES.replace("\n", ",") + "}}, b: 1}", 1, "200,000"),
        ("a:\n  " + "[" * 5000, 2, "50 deep"),
        ("a: &a " + "[" * 40 + "]" * 40 + "\nb: " + "[" * 40 + "*a" + "]" * 40, 1, "50 deep"),
        ("a: 1\nb: &b {<<: *b}", 2, "holds itself"),
        ('a: 1\nb: "\\UFFFFFFFF"', 2, "too large"),
        ('a: 1\n"\\ud800": 1', 2, "half of a character"),
    ],
    ids=range(9),
)  # fmt: skip
def test_what_a_file_expands_to_is_limited(source, line, limit, tmp_path):
    with pytest.raises(InputError, match=limit) as raised:
        parse_yaml(source, FILE)
    assert (raised.value.file, raised.value.line) == (FILE, line)
    (tmp_path / "dagster.yaml").write_text(source)
    with pytest.raises(InputError, match=limit):
        stage_caps(tmp_path)


def test_large_files_are_refused_before_they_are_read_to_the_end(monkeypatch, tmp_path):
    monkeypatch.setattr(document, "MAX_VALUES", 20)
    with pytest.raises(InputError, match="limit of 20 values"):
        parse_yaml("- a\n" * 30 + "not: [YAML", FILE)
    with (tmp_path / "site.yaml").open("wb") as file:
        file.truncate(text.MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 5 MB"):
        read_variants(tmp_path)
    with pytest.raises(InputError, match="limit of 50,000 characters"):
        po_file.parse('msgid ""\n' + f'"{"a" * 999}"\n' * 60 + "not PO")


def test_anchors_and_merges_mean_what_they_do_in_yaml():
    source = "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2, z: 2}\nc: {w: 3, <<: [*a, *b]}\nd: [*a, *a]"
    value = parse_yaml(source, FILE).value
    assert (value["b"], value["d"]) == ({"x": 1, "y": 2, "z": 2}, [{"x": 1, "y": 1}] * 2)
    assert list(value["c"].items()) == [("x", 1), ("y", 1), ("z", 2), ("w", 3)]
    assert parse_yaml("a: " + "9" * 5000, FILE).value == {"a": "9" * 5000}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")

    def configs(source):
        (folder / FILE).write_bytes(source.encode())
        try:
            return [site.config for site in read_variants(folder).values()]
        except InputError as error:
            assert Path(error.file).name == "site.yaml"
            assert 1 <= error.line <= len(source.splitlines()) + 1
            return None

    assert configs(SMALL)
    return configs


def places(value, keys=()):
    items = value.items() if isinstance(value, dict) else ()
    for key, item in enumerate(value) if isinstance(value, list) else items:
        yield (*keys, key)
        yield from places(item, (*keys, key))


GOOD = [parse_yaml(source, FILE).value for source in (SMALL, EXAMPLE)]
WORDS = sorted({key for good in GOOD for keys in places(good) for key in keys if type(key) is str})
ODD = [
    "",
    " ",
    "\0",
    "../..",
    "~nobody",
    "http://[",
    "{{",
    "9" * 400 + "s",
    "a" * 300,
    "é",
    "1e999",
]
scalars = st.sampled_from([None, True, False, 0, -1, 10**30, 0.5, float("inf"), *ODD])
values = st.recursive(
    scalars | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(WORDS + ODD), inner, max_size=2)
    ),
    max_leaves=3,
)


@pytest.mark.slow
@seeded
@given(st.sampled_from(list(places(GOOD[0]))), values, st.none() | st.sampled_from(WORDS))
def test_any_value_in_any_place_gives_a_site_or_an_error_with_a_line(read, keys, value, beside):
    holder = changed = deepcopy(GOOD[0])
    for key in keys[:-1]:
        holder = holder[key]
    holder[beside if beside and isinstance(holder, dict) else keys[-1]] = value
    read(yaml.safe_dump(changed))


SIGNS = [*"{}[]:,-#&*!|>'\"%@`?\\\t\n\r \xa0\x85\u2028\x1b", "<<: ", "&a ", "*a", "---\n", "!!int "]


@seeded
@given(st.integers(0, len(SMALL)), st.integers(0, 40), st.lists(st.sampled_from(SIGNS), max_size=4))
def test_any_slip_in_typing_gives_a_site_or_an_error_with_a_line(read, start, cut, typed):
    read(SMALL[:start] + "".join(typed) + SMALL[start + cut :])


@settings(seeded, max_examples=20)
@given(
    words=st.text("aé😀 '\"#:{}-\\\n0", max_size=8),
    style=st.sampled_from(['"', "'", "flow", "json"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    start=st.sampled_from(["", "\ufeff", "---\n", "\ufeff# a note\n"]),
)
def test_each_spelling_gives_the_same_site(read, words, style, line_end, start):
    own = GOOD[0] | {"vars": {"a": words}}
    if style == "json":
        spelt = json.dumps(own, indent=1)
    else:
        options = {"default_flow_style": True} if style == "flow" else {"default_style": style}
        spelt = yaml.safe_dump(own, allow_unicode=True, sort_keys=False, **options)
    configs = read(start + spelt.replace("\n", line_end))
    assert configs[0].vars == {"a": words}
    assert configs == read(json.dumps(own))

"""No cell makes a template take long or fill the memory. The limits are lowered, to be quick."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2.sandbox import ImmutableSandboxedEnvironment

from seo_pipeline.content.templates.limits import meter
from seo_pipeline.content.templates.limits.meter import OverLimit
from seo_pipeline.content.templates.sandbox import compile_expression, environment
from seo_pipeline.domain.errors import PageError
from seo_pipeline_tests.content.templates.test_page_templates import context, make

SIZE, STEPS, DIGITS = "100,000 characters", "100,000 steps", "10,000 digits"
CELLS = {"n": 10**12, "many": 60, "text": "ab " * 3000, "word": "a" * 30_000}
FAN = "{% if many %}{% set many = many - 1 %}{% include 'fan' %}{% include 'fan' %}{% endif %}"
JINJA = environment({"fan": FAN}, html=True)
TWO_LOOPS = "{% for a in range(9999) %}{% for b in range(9999) %}"
ENDS = "{% endfor %}{% endfor %}"


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    monkeypatch.setattr(meter, "MAX_RENDERED", 100_000)
    monkeypatch.setattr(meter, "MAX_STEPS", 100_000)
    monkeypatch.setattr(meter, "MAX_KEPT_BYTES", 2_000_000)
    monkeypatch.setattr(meter, "thread_time", lambda: 0.0)
    monkeypatch.setattr(meter, "_runaways", {})


def again(start, step, end=""):
    loop = f"{{% for i in range(many) %}}{{% set ns.x = {step} %}}{{% endfor %}}"
    return f"{{% set ns = namespace(x={start}) %}}{loop}{end}"


EXPRESSIONS = {
    DIGITS: [
        "10 ** n > 5", "(n ** 800) * (n ** 800)", "5 | round(-n)", "5.5 | round(n, 'ceil')",
        "word | int(base=16)",
    ],
    SIZE: [
        "'a' * n", "n * [1]", "[text] * many", "('%' ~ n ~ 'd') % 1", "'%*d' % (n, 1)",
        "'%.*f' | format(n, 1.0)", "('%(a)s' * many) % {'a': text}", "('%' ~ n ~ 'd') is odd",
        "'{:{}}'.format(1, n)", "('{:' ~ n ~ '}').format(1)", "('{0}' * many).format(text)",
        "('{a:{b}}' | safe).format_map({'a': 1, 'b': n})", "'a' | center(n)", "'a'.ljust(n)",
        "'a'.rjust(n)", "'a'.zfill(n)", "('a' | safe).center(n)", "'a'.encode().center(n)",
        "'\t'.expandtabs(n)", "'a' | indent(width=n)", "('a\n' * many) | indent(text)",
        "[1] | tojson(indent=n)", "text | replace('a', text)", "text.replace('', text)",
        "text | join(text)", "text.join(text.split() | select)", "text.translate({97: text})",
        "text | wordwrap(9, wrapstring=text)", "('1' * 999) | thousands(text)", "n.to_bytes(n)",
        "['a'] | map('center', n)", "range(many) | map('center', 9999) | join",
        "('[a] ' * 500 ~ '\n\n[a]: /' ~ 'b' * 999) | markdown",
        "('a.com ' * 99) | urlize(rel=text)",
    ],
    STEPS: [
        "[1] | batch(n, 0)", "[1] | slice(n)", "word | wordwrap(1)", "word | sort",
        "('.' * 9999 ~ 'a.') | urlize", "('[' * 30000) | markdown", "('a|' * 9999) | markdown",
        "('*a ' * 2000 ~ 'a* ' * 2000) | markdown", "word | list | join_list",
        "'2031-01-01' | date(text)", "word.encode('punycode')", "('<div>' * 3000) | sanitize",
        "('<p ' ~ text) | sanitize", "('<li><dd>' * 2000) | sanitize",
        "('<div><!--</div>-->' * 2000) | sanitize", "('<div a=\"</div>\">' * 2000) | sanitize",
        "('<div><style></div></style>' * 1500) | sanitize",
    ],
    "100,000 numbers": ["range(n)", "range(n ** 3)"],
}  # fmt: skip
TEMPLATES = [
    (again("n", "ns.x * ns.x"), DIGITS),
    (again("'a'", "ns.x ~ ns.x"), SIZE),
    (again("'a'", "ns.x + ns.x"), SIZE),
    (again("[1]", "ns.x + ns.x"), SIZE),
    (again("[1]", "[ns.x, ns.x] | sum(start=[])"), SIZE),
    (again("'a'", "_('%(a)s%(a)s', a=ns.x)"), SIZE),
    (again("'\"'", "ns.x | tojson"), SIZE),
    *((again("text", "[ns.x, ns.x]", f"{{{{ ns.x{use} }}}}"), SIZE) for use in ("", "~1", "|e")),
    (again("[]", "ns.x + [word ~ i, word[i:], word | upper]"), "2 MB"),
    ("{% macro m(s) %}{{ m(s ~ s) }}{% endmacro %}{{ m('a') }}", SIZE),
    ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "100 deep"),
    ("{% macro m(d) %}{{ d and m(d - 1) and m(d - 1) or 1 }}{% endmacro %}{{ m(many) }}", STEPS),
    ("{% include 'fan' %}", STEPS),
    ("{% for a in 'a' recursive %}{% set _ = loop.depth < 3 and loop(word) %}{% endfor %}", STEPS),
    (TWO_LOOPS + ENDS, STEPS),
    (TWO_LOOPS.replace("9999)", "9999) | select") + ENDS, STEPS),
    (TWO_LOOPS + "{{ text }}" + ENDS, SIZE),
    ("{% set all %}" + TWO_LOOPS + "{{ text }}" + ENDS + "{% endset %}", SIZE),
    ("{% for a in range(999) %}{{ word | striptags | length }}{% endfor %}", STEPS),
]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "limit"), [(text, limit) for limit, own in EXPRESSIONS.items() for text in own]
)
def test_an_expression_is_refused_by_the_limit_that_it_passes(text, limit):
    with pytest.raises(OverLimit, match=limit):
        compile_expression(JINJA, text)(CELLS)


@pytest.mark.parametrize(("text", "limit"), TEMPLATES)
def test_a_template_is_stopped_at_the_limit_that_it_passes(text, limit):
    with pytest.raises(OverLimit, match=limit):
        JINJA.from_string(text).render(CELLS)


def test_an_old_editors_unclosed_tags_cost_little():
    html = "<p><font face=Arial>Text<br><a name=x><ul><li>One<li>Two</ul>" * 100
    assert JINJA.from_string("{{ html | sanitize }}").render(html=html).count("</li>") == 200


@pytest.mark.parametrize("name", ["rows", "children"])
def test_a_page_of_many_rows_may_do_more(monkeypatch, name):
    monkeypatch.setattr(meter, "ROWS_FOR_THE_LIMITS", 10)
    template = JINJA.from_string("{% for a in range(n) %}{% for b in range(n) %}" + ENDS + "ok")
    assert template.render({name: [{}] * 29}, n=500) == "ok"
    with pytest.raises(OverLimit, match=r"300,000 steps of loops, calls and filters$"):
        template.render({name: [{}] * 29}, n=600)


def test_long_markdown_has_more_time(monkeypatch):
    monkeypatch.setattr("seo_pipeline.content.templates.markdown_parser._LONG", 9000)
    ticks = count()
    monkeypatch.setattr(meter, "thread_time", lambda: 7 * (next(ticks) > 5))
    assert JINJA.from_string("{{ (text | markdown) and 'ok' }}").render(CELLS) == "ok"


def test_what_a_template_no_longer_keeps_is_not_counted():
    text = again("''", "(ns.x ~ word ~ word)[-40000:] | upper", "{{ ns.x | length }}")
    assert JINJA.from_string(text).render(CELLS) == "40000"


@pytest.mark.parametrize(
    "text",
    [
        "{{ (text.split() | select | reverse)[0] }} {{ text.split() | unique | list }}",
        "{% for a in range(300) %}{{ loop.revindex }}{{ loop.last }}{% endfor %}",
        "{{ '%(n)s %(n)s %(n)s %(n)s' % {'n': n, 'other': word} }} {{ 7 % 2 }} {{ 2 ** -1 }}",
        "{{ ('<b>{}</b>' | safe).format('<') }} {{ '{a[0]:>5,}'.format_map({'a': [n]}) }}",
        "{% macro m(a=1) %}<{{ a }}{{ caller() }}{% endmacro %}{% call m(a='<') %}b{% endcall %}",
        "{% filter upper %}{% for a in text %}{{ a }}{% endfor %}{% endfilter %}",
    ],
)
def test_counting_changes_no_result(text):
    plain = ImmutableSandboxedEnvironment(autoescape=True)
    assert JINJA.from_string(text).render(CELLS) == plain.from_string(text).render(CELLS)


@pytest.mark.parametrize("body", ["'z' in word", "loop.length and 'z' in word"])
def test_the_clock_stops_what_no_count_does_in_any_thread(monkeypatch, body):
    ticks = count()
    monkeypatch.setattr(meter, "thread_time", lambda: next(ticks))
    template = JINJA.from_string(f"{{% for a in range(1200) %}}{{{{ {body} }}}}{{% endfor %}}" * 2)
    with ThreadPoolExecutor(1) as pool, pytest.raises(OverLimit, match="limit of 5 seconds"):
        pool.submit(template.render, CELLS).result()


def test_a_table_of_runaways_costs_less_and_less_and_ordinary_rows_pass(monkeypatch):
    looks = count()
    monkeypatch.setattr(meter, "thread_time", lambda: next(looks) / 1000)
    template = JINJA.from_string("{% for a in range(n) %}{% for b in range(n) %}" + ENDS + "ok")
    for _ in range(60):
        with pytest.raises(OverLimit) as raised:
            template.render(n=999)
    assert next(looks) < 60 * 100_000 / 257 / 4
    assert "lowered since other pages ran away" in str(raised.value)
    assert template.render(n=30) == "ok"
    monkeypatch.setattr(meter, "_FORGIVEN_AFTER", 0)
    assert template.render(n=300) == "ok"


@pytest.mark.parametrize(
    "setting",
    [
        {"body": "{{ 10 ** row.n > 5 }}"},
        {"title": "{{ 10 ** row.n > 5 }}"},
        {"noindex": "10 ** row.n > 5"},
        {"structured_data": {"@type": "Thing", "name": "{{ 10 ** row.n > 5 }}"}},
        {"structured_data": {"@type": "Thing", "name": "is {{ 10 ** row.n > 5 }}"}},
    ],
)
def test_an_excess_fails_its_page_and_the_next_starts_afresh(setting):
    templates = make(**setting)
    with pytest.raises(PageError, match=DIGITS):
        templates.render(context(n=999_999_999))
    assert templates.render(context(n=1)).title


@pytest.mark.parametrize(
    ("opening", "closing"), [("<a ", ">"), ("<!--", "-->"), ("<SCRIPT>", "</script>")]
)
def test_a_large_page_may_not_leave_much_open(opening, closing):
    templates = make("<h1>A</h1>{{ row.html | safe }}")
    with pytest.raises(PageError, match=r"limit of 100 `<.*` that nothing closes"):
        templates.render(context(html=f"{opening}{'a' * 200}" * 101))
    assert templates.render(context(html=f"{opening}{'a' * 200}{closing}" * 101)).body


_STEPS = [
    "(X) * N", "(X) ~ (X)", "(X) + (X)", "(X)[1:]", "[X, X]", "(X) | center(N)", "(X) | list",
    "(X) | string | indent(N)", "(X) | join(text)", "(X) | replace('a', text)", "(X) | upper",
    "((X) | length) ** N", "'%*s' % (N, X)", "'{:{}}'.format((X) | string, N)", "(X) | e",
    "(X) | batch(N, 0) | list", "(X) | slice(N) | list", "(X) | tojson(N)", "(X) | string | trim",
    "(X) | string | wordwrap(N)", "((X) | string).zfill(N)", "(X) | unique | list",
]  # fmt: skip


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    steps=st.lists(st.sampled_from(_STEPS), min_size=1, max_size=3),
    size=st.sampled_from([1, 3, 300, 10**6, 10**15]),
    text=st.sampled_from(["a", "a <b>\n", "a b " * 100]),
)
def test_any_expression_meets_a_limit_or_gives_what_jinja_gives(steps, size, text):
    source = "text"
    for step in steps:
        source = step.replace("X", source)

    def outcome(jinja):
        try:
            return jinja.from_string(f"{{{{ {source} }}}}").render(text=text, N=size)
        except (TypeError, ValueError) as error:
            return type(error)

    if (ours := outcome(JINJA)) is not OverLimit:
        assert ours == outcome(ImmutableSandboxedEnvironment(autoescape=True))
        assert not isinstance(ours, str) or len(ours) <= meter.MAX_RENDERED
    else:
        assert size > 3 or len(text) > 9

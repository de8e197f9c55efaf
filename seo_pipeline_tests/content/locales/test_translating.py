import pytest
from jinja2 import TemplateSyntaxError, UndefinedError
from markupsafe import Markup

from seo_pipeline.content.locales.dependence import locale_facts
from seo_pipeline.content.templates import markdown_pages, syntax
from seo_pipeline.content.templates.reads.items import ItemFlow
from seo_pipeline.content.templates.reads.paths import reads_of
from seo_pipeline.content.templates.sandbox import environment
from seo_pipeline_tests.support.catalogs import locale, po, render

GERMAN = po(
    ("Population", "Einwohner"),
    ("100% free", "100 % gratis"),
    ("%(n)s km", "%(n)s Kilometer, 5% mehr"),
    ("%(n)s%% off", "%(n)s%% Rabatt"),
    ("%(num)d city", "%(num)d cities", "eine Stadt", "%(num)d Städte"),
    ("%(n)s inn", "%(n)s inns", "%(n)s Hof", "%(n)s Höfe"),
    ("Empty", ""),
    ("Water", "l'eau&nbsp;!"),
    ("Plain", '<script>x</script>" on="'),
    ('<a href="%(url)s">Map</a>', '<a href="%(url)s">Karte</a> <a href="/x"><b>'),
)
GERMAN += 'msgctxt "month"\nmsgid "May"\nmsgstr "Mai"\n#, fuzzy\nmsgid "Draft"\nmsgstr "Entwurf"\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ _('Population') }} {{ gettext('Other') }}", "Einwohner Other"),
        ("{{ _('Empty') }} {{ _('Draft') }}{{ _('') }}{{ _(none) }}", "Empty Draft"),
        ("{{ pgettext('month', 'May') }} {{ _('May') }}", "Mai May"),
        ("{% trans 'month' %}May{% endtrans %}", "Mai"),
        ("{{ _('100% free') }} {% trans %}100% free{% endtrans %}", "100 % gratis 100 % gratis"),
        ("{{ _('5% day') }} {% trans %}5%s 5%% 5%(a){% endtrans %}", "5% day 5%s 5%% 5%(a)"),
        ("{{ _('%(n)s km', n=5) }}", "5 Kilometer, 5% mehr"),
        ("{% trans n=5 %}{{ n }}% off{% endtrans %}", "5% Rabatt"),
        ("{{ ngettext('%(num)d city', '%(num)d cities', '3') }}", "3 Städte"),
        ("{{ ngettext('%(num)d city', '%(num)d cities', 1) }}", "eine Stadt"),
        ("{{ ngettext('a', 'b', 1) }}{{ ngettext('a', 'b', 1.5) }}", "ab"),
        (
            "{% trans n=1000|number %}{{ n }} inn{% pluralize %}{{ n }} inns{% endtrans %}",
            "1.000 Höfe",
        ),
        ("{{ _('Water') }} {{ _('Water') | slug }}", "l&#39;eau\xa0! leau"),
        ("{{ _('Plain') }}", "&lt;script&gt;x&lt;/script&gt;&#34; on=&#34;"),
        (
            '{% trans url="/a?b&c" %}<a href="{{ url }}">Map</a>{% endtrans %}',
            '<a href="/a?b&amp;c">Karte</a> &lt;a href=&#34;/x&#34;&gt;&lt;b&gt;',
        ),
        ("{{ _('<b>Q</b> &amp; A & B') }}", "<b>Q</b> &amp; A &amp; B"),
        ("{% for _ in [1, 2] %}{{ _ }}{{ _('Population') }}{% endfor %}", "1Einwohner2Einwohner"),
        ("{% set _ = 1 %}{% trans %}Population{% endtrans %}{{ _ }}", "Einwohner1"),
        ("{% macro _(x) %}[{{ x }}]{% endmacro %}{{ _('Population') }}", "[Population]"),
        ("{% set number, date = 1000, 2 %}{{ number | number }} {{ date }}", "1.000 2"),
    ],
)
def test_messages_are_translated(text, expected):
    assert render(text, catalog=GERMAN) == expected


def test_cells_stay_text():
    cell, shown = "<i>%(n)s %% %s {n}&amp;", "&lt;i&gt;%(n)s %% %s {n}&amp;amp;"
    assert render("{{ _(cell, n=1) }}", cell=cell) == shown
    assert render("{% trans n=1 %}<b>{{ cell }}</b>{% endtrans %}", cell=cell) == f"<b>{shown}</b>"
    assert render("{{ _('Is %(a)s', a=cell) }}", html=False, cell=cell) == f"Is {cell}"
    assert render("{{ _(cell) }}", catalog=GERMAN, cell="Population") == "Einwohner"
    assert "<" not in render("{{ _(cell) }}", catalog=GERMAN, cell='<a href="%(url)s">Map</a>')
    assert render("{{ _('%(a)s<%(b)s', a=a, b=none) }}", a=Markup("<br>")) == "<br>&lt;"


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="give it n="):
        render("{{ _('%(n)s km') }}")
    with pytest.raises(UndefinedError):
        render("{{ _(nope) }}")
    with pytest.raises(TemplateSyntaxError, match=r"trans name=row\.name"):
        render("{% trans %}{{ row.name }}{% endtrans %}")


@pytest.mark.parametrize(
    ("language", "header", "forms", "counts", "expected"),
    [
        ("ar", "", "012345", [0, 1, 2, 3, 11, 100, 1.5], "0123455"),
        ("ru", "", "012", [1, 21, 2, 5, -1, 1.5], "001201"),
        ("fr", "", "01", [0, 1, 1.5, 2, 10**6], "00011"),
        ("de", "nplurals=3; plural=n>9 ? 2 : n!=1;", ["0", "", "2"], [1, 2, 10], "0b2"),
    ],
)
def test_plural_forms(language, header, forms, counts, expected):
    catalog = po(("", header and f"Plural-Forms: {header}\n"), ("a", "b", *forms))
    text = "{% for n in counts %}{{ ngettext('a', 'b', n) }}{% endfor %}"
    assert render(text, language, catalog, counts=counts) == expected


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de-AT", "Jänner Februar"),
        ("de", "Januar Februar"),
        ("zh-TW", "Jan 貳"),
        ("zh-CN", "一 Feb"),
    ],
)
def test_a_locale_falls_back_to_its_language_in_the_same_script(language, expected):
    files = {
        "locales/de_at.po": po(("Jan", "Jänner"), ("Feb", "")),
        "locales/de.po": po(("Jan", "Januar"), ("Feb", "Februar")),
        "locales/zh.po": po(("Jan", "一")),
        "locales/zh_Hant.po": po(("Feb", "貳")),
    }
    jinja = environment(files, html=False, locale=locale(language))
    assert jinja.from_string("{{ _('Jan') }} {{ _('Feb') }}").render() == expected


def test_a_markdown_message_keeps_its_own_markup_and_gains_none():
    files = {
        "a.md": "# {{ _('Hi') }}\n\n"
        "{% trans my_url='/m/', x='*c*' %}**Note:** a [map]({{ my_url }}) {{ x }}{% endtrans %}",
        "locales/de.po": po(
            ("Hi", "*Hallo* <b>"),
            (
                "**Note:** a [map](%(my_url)s) %(x)s",
                "**Tipp:** _die_ [Karte](%(my_url)s) %(x)s [z](/z/)",
            ),
        ),
    }
    text = markdown_pages.environment(files, locale("de")).get_template("a.md").render()
    html = markdown_pages.html_of(text)
    assert ">*Hallo* &lt;b&gt;</h1>" in html
    assert '<strong>Tipp:</strong> _die_ <a href="/m/">Karte</a> *c* [z](/z/)' in html


def test_analysis_sees_through_trans():
    tree = syntax.parse(
        "{% for c in lists.near %}{% trans a=c.row.size, b=row.name %}{{ a }}{{ b }}{{ other }}"
        "{% endtrans %}{% endfor %}"
    )
    assert {("row", "name"), ("other",)} <= {read.path for read in reads_of(tree)}
    assert ItemFlow({"0": tree}, ["near"]).reads["near"].columns == {"size"}


def facts(text, *entries, language="de", **options):
    files = {f"locales/{language}.po": po(*entries)}
    return locale_facts([syntax.parse(text)], files, locale(language, **options))


def test_a_template_depends_only_on_what_it_uses():
    a, b, edited = ("a", "A"), ("b", "B"), ("b", "Be")
    assert (
        facts("{{ row.x | slug | sort }}{% for _ in x %}{{ _ }}{% endfor %}", a, default=True) == []
    )
    assert facts("{{ _('c') }}", a) == []
    assert facts("{{ _('a') }}", a, b) == facts("{{ _('a') }}", edited, a) != facts("{{ _('a') }}")
    for text in ("{% trans %}b{% endtrans %}", "{{ _(row.x) }}", "{% set t = _ %}{{ t('b') }}"):
        assert facts(text, a, b) != facts(text, a, edited)
    for text in ("{{ x | number }}", "{{ x | map('date') }}", "{{ x | sort }}"):
        assert facts(text) == [["language", "de"]]
    assert facts("{{ x | map('slug') }}", slugs="local") == [["slugs", "local", "de"]]
    plural, text = ("a", "b", "x", "y"), "{{ ngettext('a', 'b', n) }}"
    assert facts(text, plural) != facts(text, ("", "Plural-Forms: nplurals=2; plural=n>1"), plural)

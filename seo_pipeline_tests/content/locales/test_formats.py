from datetime import date

import pytest
from markupsafe import Markup

from seo_pipeline.content.checks.language_pair import LanguagePair
from seo_pipeline.content.checks.words import words_of
from seo_pipeline.content.locales.languages import direction
from seo_pipeline.content.templates.sandbox import environment
from seo_pipeline_tests.support.catalogs import locale, render

LONG = "123456789012345678901234567890123.45678"


@pytest.mark.parametrize(
    ("language", "expression", "expected"),
    [
        ("en", "1234567.8912 | number", "1,234,567.8912"),
        ("de", "1234567.8912 | number", "1.234.567,8912"),
        ("de", "' 1234.50' | number ~ ' ' ~ 5.0 | number ~ ' ' ~ 0 | number", "1.234,50 5 0"),
        ("de", "2.665 | number(2) ~ ' ' ~ -0.01 | number(digits=1)", "2,67 0,0"),
        ("en", f"'{LONG}' | number | replace(',', '')", LONG),
        ("en", "1e21 | number ~ ' ' ~ 1e-7 | number", "1,000,000,000,000,000,000,000 0.0000001"),
        ("de-CH", "1234567890 | number | replace('’', \"'\")", "1'234'567'890"),
        ("hi", "1234567 | number", "12,34,567"),
        ("ar", "-1234.5 | number", "\u200e-1,234.5"),
        ("ar-EG", "1234.5 | number", "١٬٢٣٤٫٥"),
        ("xx", "1234.5 | number", "1,234.5"),
        ("de", "1234.5 | currency('eur')", "1.234,50\xa0€"),
        ("de", "1.799 | currency('EUR', digits=3)", "1,799\xa0€"),
        ("en", "-5 | currency('USD') ~ ' ' ~ 5 | currency('CHF')", "-$5.00 CHF\xa05.00"),
        ("ja", "1234 | currency('JPY')", "￥1,234"),
        ("de", "day | date ~ ', ' ~ day | date('full')", "05.03.2024, Dienstag, 5. März 2024"),
        ("ja", "'2024-03-05T23:30:00-08:00' | date(format='long')", "2024年3月5日"),
        ("fr", "'2024-03-05T23:30-08:00' | date('d MMMM y, HH:mm')", "5 mars 2024, 23:30"),
        ("ar-EG", "day | date('long') ~ day | date(' yyyy-MM-dd')", "٥ مارس ٢٠٢٤ 2024-03-05"),
        ("de", "['a', none, '{0}', 3] | join_list", "a, {0} und 3"),
        ("en", "['a', 'b'] | join_list('or') ~ ' ' ~ 'one' | join_list", "a or b one"),
        ("de", "none | number ~ '' | date ~ none | currency(none) ~ none | join_list", ""),
        ("es", "['A', 'B', 'Italia'] | join_list", "A, B e Italia"),
        ("es-MX", "['padre', 'hijo'] | join_list", "padre e hijo"),
        ("es", "['agua', 'hielo'] | join_list ~ ['Irán'] | join_list", "agua y hieloIrán"),
        ("es", "['A', '<b>Irán</b>' | safe] | join_list", "A e <b>Irán</b>"),
        ("es", "[7, 8] | join_list('or') ~ ', ' ~ [9, 110] | join_list('or')", "7 u 8, 9 o 110"),
        ("de", "[1000] | map('number') | first", "1.000"),
        ("de", "['z', none, 'Ä', 'b'] | sort | map('string') | join('.')", "Ä.b.z."),
        ("sv", "['z', 'Ä', 'b'] | sort(reverse=true) | join", "Äzb"),
        ("de", "{'z': 1, 'ä': 2} | dictsort | map('first') | join", "äz"),
        ("de", "[{'a': 'z'}, {'a': 'ä'}] | groupby('a') | map('first') | join", "äz"),
        ("de", "none | sort | first", ""),
        ("de", "'2024-03-05T09:30' | date('HH:mm, d.M.y')", "09:30, 5.3.2024"),
    ],
)
def test_filters_follow_the_locale(language, expression, expected):
    assert render(f"{{{{ {expression} }}}}", language, html=False, day=date(2024, 3, 5)) == expected


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("'1,5' | number", "needs a number, not '1,5'"),
        ("'nan' | number", "needs a number"),
        ("'1e999999999' | number", "needs a number"),
        ("1 | number(-1)", "whole number"),
        ("1 | currency('€')", "such as EUR"),
        ("'03/05/2024' | date", "such as 2031-04-30"),
        ("'2024-03-05' | date('%d.%m.%Y')", "pattern like"),
        ("'2024-03-05' | date('iso')", "short, medium"),
        ("'2024-12-31' | date('YYYY-MM-DD')", "yyyy-MM-dd"),
        ("'2024-03-05' | date('dd.mm.yyyy')", "m is the minute"),
        ("'2024-03-05' | date('mm/yyyy HH:mm')", "m is the minute"),
        ("5 | currency", r'like row.price \| currency\("EUR"\)'),
        ("5 | number(places=1)", r"number\(digits=1\)"),
        ("'2024-03-05' | date('long', 'de')", r'date\(format="long"\)'),
        ("[] | join_list(last='or')", r'join_list\("or"\)'),
        ("_('Hi %s', 1)", r'like _\("Hi %\(name\)s", name=row.name\)'),
        ("pgettext('May')", r"like pgettext\("),
        ("ngettext('a', 'b')", r"like ngettext\("),
        ("npgettext('a', 'b', 1)", r"like npgettext\("),
        ("[] | join_list(', ')", "'and' or 'or'"),
    ],
)
def test_bad_values_are_named(expression, cause):
    with pytest.raises(ValueError, match=cause):
        render(f"{{{{ {expression} }}}}")


def test_a_list_keeps_links_and_escapes_text():
    text = "{{ [link, '<i>'] | join_list }}; {{ ['<', '>'] | join_list }}"
    assert render(text, link=Markup("<a>x</a>")) == "<a>x</a> und &lt;i&gt;; &lt; und &gt;"


def test_the_default_language_sorts_and_slugs_as_it_always_has():
    text = "{{ ['z', 'ä'] | sort | join }} {{ 'Köln' | slug }}"
    for slugs, expected in (("ascii", "zä koln"), ("local", "zä koeln")):
        jinja = environment({}, html=False, locale=locale("de", default=True, slugs=slugs))
        assert jinja.from_string(text).render() == expected


def test_text_direction():
    rtl = ["ar", "AR", "ar-XX", "arz", "he-IL", "pa-Arab", "pa-PK", "ks", "dv", "yi", "xx-Arab"]
    ltr = ["en", "pa", "sd-Deva", "ar-Latn", "xx", "de-DE-1996", "ja"]
    assert [tag for tag in rtl + ltr if direction(tag) == "rtl"] == rtl


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [("yi", "די שטאט ליגט ביים גרויסן טייך", True), ("de-Tols", "one two three four five", False)],
)
def test_a_language_is_told_by_the_script_that_gives_its_direction(language, text, expected):
    assert LanguagePair(language, "en").is_first(words_of(text)) is expected

"""The checks on real text in several languages, with no ledger."""

import orjson
import pytest

from seo_pipeline.config.project import load_site
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content import payload
from seo_pipeline.content.checks.signatures import estimates
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.stages.validate.compute import Subject, examine

TEXTS = {
    "en": "The capital of Bavaria lies on the Isar, north of the Alps, and is known for its parks.",
    "de": "Die Hauptstadt Bayerns liegt an der Isar und ist für ihre Gärten und Museen bekannt.",
    "ja": "バイエルン州の州都で、アルプスの北を流れるイーザル川のほとりにあり、"
    "美しい庭園や博物館が多いことで広く知られています。",
    "zh": "慕尼黑是巴伐利亚州的首府，位于阿尔卑斯山以北的伊萨尔河畔，以花园和博物馆闻名。",
    "th": "มิวนิกเป็นเมืองหลวงของรัฐบาวาเรีย ตั้งอยู่ริมแม่น้ำอีซาร์"
    "ทางเหนือของเทือกเขาแอลป์ และมีชื่อเสียงเรื่องสวนสาธารณะ",
    "ar": "تقع عاصمة بافاريا على نهر إيزار إلى الشمال من جبال الألب، وهي مشهورة بحدائقها ومتاحفها.",
    "hi": "म्यूनिख बवेरिया की राजधानी है और आल्प्स के उत्तर में ईज़ार नदी के किनारे बसा है। "
    "यह अपने बगीचों के लिए प्रसिद्ध है।",
}
OTHERS = list(TEXTS)[1:]
PLAIN = "<h1>{{ row.name }}</h1><p>{{ row.summary }}</p>"
WITH_INTRO = "<h1>{{ row.name }}</h1><p>{{ row.summary }}</p>{{ sections.intro }}"


@pytest.fixture
def check(project):
    """Render and examine one page. `intro` is what a model wrote."""

    def examined(locale, summary="", *, default="en", template=PLAIN, intro=None, **given):
        town = {
            "source": "towns.csv",
            "key": "id",
            "localized": ["name", "summary"],
            "url": "/{{ row.id }}/",
            "title": given.pop("title", "Munich, Bavaria"),
            "description": given.pop("description", TEXTS["en"]),
            "template": "town.html",
            "checks": given.pop("checks", {}),
        }
        project.config.update(language=default, page_types={"town": town})
        project.config["locales"] = {} if locale == default else {locale: given.pop("own", {})}
        if intro:
            project.config["models"] = {"writer": {"provider": "anthropic", "model": "any"}}
            town["sections"] = {"intro": {"model": "writer", "prompt": "intro.txt"}}
            project.write("intro.txt", "Write about {{ row.name }}.")
        project.write("town.html", template)
        project.save()
        site = load_site(project.directory)
        config, files = site.config, collect_templates(site)
        name = config.all_locales[locale].type_of("town")
        unchanged = [b'"unchanged":["summary"]'] if given.pop("unchanged", False) else []
        row = orjson.dumps({"id": "1", "name": "München", "summary": summary, **given})
        stored = payload.encode(row, None, {}, [b'"page":{"key":"1","url":"/1/"}', *unchanged])
        context = payload.decode(stored, config, name)
        content = PageTemplates(config, name, files).render(context, intro and {"intro": intro})
        snapshot = Snapshot(digest_of([project.config, files]), config, files, {})
        subject = Subject(name, "1", "/1/", Revision.of(content), stored)
        (result,) = examine(snapshot, (str(project.directory),), [subject])
        assert not result.failure
        return result

    return examined


def said(result):
    return {found.check: (found.severity, found.message) for found in result.findings}


@pytest.mark.parametrize("locale", OTHERS)
def test_a_good_translation_has_no_finding(check, locale):
    text = TEXTS[locale]
    page = {"title": text[:20], "description": text, "template": WITH_INTRO, "intro": text}
    assert check(locale, text, **page).findings == []


def test_a_length_is_a_width(check):
    strict = {"title_length": "review"}
    assert said(check("ja", TEXTS["ja"], title="東京の観光案内", checks=strict)) == {}
    too_wide = {"title": TEXTS["ja"][:40], "checks": strict}
    message = "the title is 80 letters wide, not 10 to 70"
    assert said(check("ja", TEXTS["ja"], **too_wide)) == {"title_length": ("review", message)}
    as_before = said(check("ja", TEXTS["ja"], default="ja", **too_wide))
    assert as_before == {"title_length": ("note", message)}
    assert said(check("th", TEXTS["th"], title=TEXTS["th"][:80])) == {}
    assert said(check("en", TEXTS["en"], **too_wide)) == {}


@pytest.mark.parametrize(
    ("locale", "text"), [("ja", "美しい港町です"), ("zh", "美丽的城市"), ("th", "เมืองที่สวย")]
)
def test_three_words_are_thin_in_any_script(check, locale, text):
    message = "4 of its 4 words are its own, and it needs 5"
    assert said(check(locale, text)) == {"thin_content": ("review", message)}
    assert said(check(locale, text, default=locale)) == {"thin_content": ("note", message)}


def test_a_locales_own_vars_are_boilerplate_and_support_claims(check):
    own = {"vars": {"pitch": "Réservez votre séjour chez Belvoyage dès demain"}}
    page = {"own": own, "template": WITH_INTRO + "{{ site.vars.pitch }}"}
    assert list(said(check("fr", intro="Avec Belvoyage.", **page))) == ["thin_content"]
    found = said(check("fr", intro="On y va souvent avec Grandtour, en train.", **page))
    assert found == {"ungrounded_claims": ("note", "the facts do not support “Grandtour”")}


def test_thai_pages_that_differ_in_their_figures_are_no_more_alike_than_english_ones(check):
    def likeness(locale):
        texts = (f"{TEXTS[locale]} {n} {n + 1} {n + 2}" for n in (10, 20))
        first, *other = (check(locale, text).signature.sketch for text in texts)
        return estimates(first, other)[0]

    assert likeness("th") == pytest.approx(likeness("en"), abs=0.12)


def test_each_locale_has_its_own_buckets(check):
    english, british = (check(code, TEXTS["en"]).signature for code in ("en", "en-GB"))
    assert english.keys.isdisjoint(british.keys)


def test_a_month_of_the_default_language_supports_its_translation(check):
    page = {"default": "de", "template": WITH_INTRO, "opened": "25. Oktober 1987"}
    assert said(check("fr", intro="Il a ouvert le 25 octobre 1987.", **page)) == {}
    assert list(said(check("fr", intro="Il a ouvert le 25 juin 1987.", **page))) == [
        "ungrounded_claims"
    ]


def test_a_number_that_only_local_rules_doubt_holds_no_page_of_the_default_language(check):
    page = {"template": WITH_INTRO, "intro": "Hier leben 3 Millionen Menschen.", "gates": 3}
    message = "neither the row nor the prompt supports “3 Millionen”"
    assert said(check("de", **page)) == {"ungrounded_numbers": ("review", message)}
    assert said(check("de", default="de", **page)) == {"ungrounded_numbers": ("note", message)}


@pytest.mark.parametrize(
    ("locale", "refusal", "chatter"),
    [
        ("de", "Es tut mir leid, aber ich kann dabei nicht helfen.", "Gerne! Hier ist der Text:"),
        ("ja", "申し訳ありませんが、その依頼にはお応えできません。", "承知しました。"),
        ("zh", "很抱歉，我无法提供这些信息。", "好的，以下是介绍："),
        ("th", "ขออภัย ฉันไม่สามารถช่วยเรื่องนี้ได้", "ได้เลยครับ นี่คือบทนำ"),
        ("ar", "عذراً، لا يمكنني المساعدة في ذلك.", "بالتأكيد! إليك المقدمة:"),
        ("hi", "मुझे खेद है, मैं इसमें मदद नहीं कर सकता।", "ज़रूर! यह रहा परिचय:"),
    ],
)
def test_a_model_is_heard_in_the_pages_language(check, locale, refusal, chatter):
    for name, intro in (("model_refusal", refusal), ("model_chatter", chatter)):
        found = said(check(locale, TEXTS[locale], template=WITH_INTRO, intro=intro))
        assert {key: severity for key, (severity, _) in found.items()} == {name: "review"}


def untranslated(result):
    return said(result).get("untranslated", (None, None))[1]


@pytest.mark.parametrize("default", TEXTS)
@pytest.mark.parametrize("locale", ["en", "de", "ja"])
def test_a_section_in_the_default_language_is_found_beside_a_longer_translation(
    check, default, locale
):
    page = {"default": default, "template": WITH_INTRO}
    found = untranslated(check(locale, TEXTS[locale] * 3, intro=TEXTS[default], **page))
    assert found is None if locale == default else found.endswith(" in the section intro")
    assert not untranslated(check(locale, TEXTS[locale], intro=TEXTS[locale], **page))


def test_the_finding_says_what_is_untranslated_and_how_much(check):
    template = PLAIN + "<dt>Population<dd>1.512.491<dt>Total area<dd>310 km²<p>{{ row.tip }}"
    page = {"template": template, "tip": "Go to the market on a Saturday.", "unchanged": True}
    assert untranslated(check("de", "Lively riverside capital", **page)) == (
        "13 of its 14 words are still in English: "
        "7 in the cell tip, 3 in the template, 3 in the cell summary_de"
    )
    assert not untranslated(check("en-GB", "Lively riverside capital", **page))
    assert not untranslated(check("de", "Lively", checks={"untranslated": "off"}, **page))


MESSAGES = (
    "<h1>{{ row.name }}</h1>{{ _('Opening hours') }} {% trans name=row.name %}Book your "
    "<b>guided tour</b> of {{ name }} today{% endtrans %}"
)
CATALOG = """
msgid "Opening hours"
msgstr "%s"

msgid "Book your <b>guided tour</b> of %%(name)s today"
msgstr "%s"
"""


@pytest.mark.parametrize(
    ("locale", "hours", "book"),
    [
        ("de", "Geöffnet ist", "Buchen Sie heute <b>eine Führung</b> durch %(name)s"),
        ("ja", "営業時間", "%(name)sの<b>ガイド付きツアー</b>を今すぐ予約しましょう"),
    ],
)
def test_messages_are_boilerplate_and_untranslated_until_a_catalog_has_them(
    project, check, locale, hours, book
):
    project.write(f"locales/{locale}.po", CATALOG % (hours, ""))
    found = said(check(locale, template=MESSAGES))
    assert found["untranslated"][1] == "5 of its 9 words are still in English: 5 in the template"
    project.write(f"locales/{locale}.po", CATALOG % (hours, book))
    ((name, (_, message)),) = said(check(locale, template=MESSAGES)).items()
    assert (name, message[:8]) == ("thin_content", "2 of its")


def test_a_cell_counts_by_its_language_once_its_original_has_moved_on(check):
    message = "18 of its 19 words are still in English: 18 in the cell summary_ja"
    assert untranslated(check("ja", TEXTS["en"])) == message


def test_short_words_of_an_unlisted_language_are_not_taken_for_english(check):
    assert not untranslated(check("hu", "A város a folyó partján fekszik, és a vára is híres."))
    assert untranslated(check("hu", TEXTS["en"]))


def test_a_cell_that_the_page_does_not_show_does_not_count(check):
    page = {"template": "<h1>{{ row.name }}</h1>{{ row.kurz }}", "kurz": "Eine Stadt in Bayern"}
    assert not untranslated(check("de", TEXTS["en"], unchanged=True, **page))


@pytest.mark.parametrize(("locale", "text"), [("de", "Ein Film."), ("ja", "映画です。")])
def test_names_numbers_and_codes_are_in_no_language(check, locale, text):
    template = PLAIN + "{{ row.films }} {{ row.place }} {{ row.specs }} <b>IMDB ISAN</b> 178 min"
    cells = {
        "films": "The Lord of the Rings and The Return of the King, with Ian McKellen",
        "place": "Frankfurt am Main, Rio de Janeiro",
        "specs": "4K UHD 2160p HDR10 dts-hd x265 www.example.com/a",
    }
    assert not untranslated(check(locale, text, template=template, **cells))


def test_a_template_that_chooses_its_text_by_locale_is_judged_by_language(check):
    choice = PLAIN + "{% if page.locale == 'de' %}TEXT{% endif %}"
    assert not untranslated(check("de", template=choice.replace("TEXT", TEXTS["de"])))
    assert untranslated(check("de", template=choice.replace("TEXT", TEXTS["en"])))
    assert untranslated(check("de", template=PLAIN + "Opening hours, daily tours {{page.locale}}"))


def test_an_own_check_sees_the_declared_type_and_the_locale(project, check):
    project.write("locale_rules.py", "def name(page, _):\n    return f'{page.type} {page.locale}'")
    checks = {"name": {"use": "locale_rules:name"}}
    for locale in ("en", "de"):
        assert said(check(locale, checks=checks))["name"] == ("review", f"town {locale}")


@pytest.mark.parametrize(
    ("text", "fires"),
    [
        ("Lightweight Waterproof Hiking Boots With Ankle Support For Long Trails", True),
        ("It is a big old inn by the sea.", True),
        ("Tom Hanks, Meg Ryan, Bill Pullman, Rob Reiner, Rita Wilson", False),
    ],
)
def test_a_long_cell_that_fell_back_is_no_name(check, text, fires):
    assert ("untranslated" in said(check("de", text, unchanged=True))) == fires

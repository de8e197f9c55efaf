import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.content.slugs import MAX_BYTES, MAX_LENGTH, local_slug, slug
from seo_pipeline.content.urls import clean_path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Côte d'Ivoire", "cote-divoire"),
        ("Co\u0302te d’Ivoire", "cote-divoire"),
        ("Aleknagik / New Airport", "aleknagik-new-airport"),
        ("Größe", "grosse"),
        ("Şəki", "seki"),
        ("東京", "dongjing"),
        ("C++", "c-plus-plus"),
        ("C#", "c-sharp"),
        ("Strip #2", "strip-2"),
        ("  ", ""),
    ],
)
def test_names_give_readable_slugs(text, expected):
    assert slug(text) == expected


def test_names_that_lose_their_letters_stay_distinct():
    names = ["★★★", "★★", "???", "C", "C++", "C#", "a" * 400, "a" * 399 + "b"]
    assert len({slug(name) for name in names} - {""}) == len(names)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(min_size=1).filter(str.strip), st.integers(1, 30))
def test_any_text_gives_a_short_stable_slug(text, repeats):
    made = slug(text * repeats)
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", made)
    assert len(made) <= MAX_LENGTH
    assert slug(made) == made


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ja", "東京", "東京"),
        ("ja", "Köln", "koeln"),
        ("en", "Malmö Jyväskylä Tromsø", "malmo-jyvaskyla-tromso"),
        ("fi", "Jyväskylä", "jyvaskyla"),
        ("nb", "Tromsø Ålesund Malmö", "tromsoe-aalesund-malmo"),
        ("de_CH", "Zürich", "zuerich"),
        ("ja", "ｶﾞｰﾃﾞﾝ・ＰＡＲＫ２", "ガーデン-park2"),
        ("de-AT", "GRÖSSE Größe", "groesse-groesse"),
        ("sv", "Malmö Växjö Åre", "malmo-vaxjo-are"),
        ("da", "Århus Ærø", "aarhus-aeroe"),
        ("tr", "İzmir Üsküdar", "izmir-uskudar"),
        ("uk", "Київ, Ялта", "kyiv-yalta"),
        ("ru", "Пермь", "perm"),
        ("fr", "Côte d’Ivoire — C++", "cote-divoire-c-plus-plus"),
        ("ar", "القاهرة، مصر", "القاهرة-مصر"),
        ("th", "เชียงใหม่ ลำปาง", "เชียงใหม่-ลำปาง"),
        ("hi", "नई दिल्ली", "नई-दिल्ली"),
        ("ko", "서울", "서울"),
        ("en", "1½ inch pipe", "1-1-2-inch-pipe"),
        ("en", "Acme™ drill®", "acme-drill"),
        ("en", "Sale 🔥 1\ufe0f\u20e3 東\ufe0f ❤\ufe0f", "sale-1-東"),
    ],
)
def test_local_slugs(language, text, expected):
    assert local_slug(text, language) == expected


@settings(max_examples=50)
@given(st.text(min_size=1).filter(str.strip) | st.sampled_from(["東京", "ที่", "𠮷", "🔥"]))
def test_any_local_slug_is_a_segment(text):
    for own in (local_slug(text, "de"), local_slug(text * 90, "de")):
        assert len(own.encode()) <= MAX_BYTES
        assert clean_path(f"/a/{own}/") == f"/a/{own}/"


def test_greek_vowel_pairs_are_spelled_as_on_road_signs():
    assert local_slug("Μουσείο Ναύπλιο Ευρώπη Ταΰγετος", "el") == "mouseio-nafplio-evropi-taygetos"

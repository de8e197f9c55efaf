import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.content.slugs import MAX_LENGTH, slug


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

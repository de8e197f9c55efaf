import pytest
from hypothesis import given
from hypothesis import strategies as st

from seo_pipeline.content.text_merge import merged

BASE = "<h1>Ely</h1><p>It has 95,000 people.</p>\n<p>It is flat.</p>\n"


@pytest.mark.parametrize(
    ("own", "other", "result"),
    [
        (("Ely", "Ely Town"), ("95,000", "few"), "<h1>Ely Town</h1><p>It has few people.</p>"),
        (("It has", "There are"), ("95,000", "few"), "<h1>Ely</h1><p>There are few people.</p>"),
        (("95,000", "few"), ("95,000", "few"), "<h1>Ely</h1><p>It has few people.</p>"),
        (("95,000", "many"), ("95,000", "few"), None),
        (("has", "houses"), ("It has 95,000 people", "Nobody has counted"), None),
        (("people.", "people. Go."), ("people.", "people. Stay."), None),
        (("<p>It has 95,000 people.</p>", ""), ("95,000", "few"), None),
        (("people", "people, all farmers"), ("It has 95,000 people", "The mill closed"), None),
        (
            ("Ely</h1><p>It has 95,000", "It has few people</h1><p>It has 9"),
            ("95,000", "few"),
            None,
        ),
    ],
)
def test_two_changes_are_both_made_unless_they_collide(own, other, result):
    found = merged(BASE, BASE.replace(*own), BASE.replace(*other))
    assert found == (result and f"{result}\n<p>It is flat.</p>\n")


def test_one_deletion_on_both_sides_and_a_long_line():
    without = BASE.replace("<p>It is flat.</p>\n", "")
    assert merged(f"{BASE}<hr>", f"{without}\n<hr>", f"{without}<hr>") == f"{without}\n<hr>"
    long = (
        "<h1>Ely</h1>"
        + "".join(f"<p>Row {n} of the list.</p>" for n in range(600))
        + "<p>Old</p>\n"
    )
    found = merged(long, long.replace("Ely", "Here").strip(), long.replace("Old", "New"))
    assert found == long.replace("Ely", "Here").replace("Old", "New").strip()


texts = st.text("ab <>\né", max_size=30).map(str.rstrip)


@given(texts, texts)
def test_a_change_on_one_side_alone_is_the_result(base, changed):
    assert merged(base, base, changed) == merged(base, changed, base) == changed
    assert merged(base, changed, changed) == changed

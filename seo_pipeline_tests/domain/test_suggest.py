import pytest

from seo_pipeline.domain.wording import suggest

KNOWN = ["queue", "row", "height", "name", "title", "url_env", "description", "max_tokens"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        *[("heigth", "height"), ("nmae", "name"), ("titel", "title"), ("Row", "row")],
        *[("rwo", "row"), ("url", "url_env"), ("desc", "description"), ("maxTokens", "max_tokens")],
    ],
)
def test_a_slip_gets_a_hint(word, meant):
    assert suggest(word, KNOWN) == f"did you mean {meant!r}?"


@pytest.mark.parametrize("word", ["feed", "now", "time", "max_pages", "n", ""])
def test_another_word_gets_only_the_choices(word):
    assert suggest(word, KNOWN) == f"choose from {', '.join(KNOWN)}"

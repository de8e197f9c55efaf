import random

import pytest

from seo_pipeline.config.project import load_site
from seo_pipeline.content.checks.passages import Passages
from seo_pipeline.content.checks.template_text import Boilerplate
from seo_pipeline.content.checks.words import shingles_of, shown_html, text_of, words_of
from seo_pipeline.content.templates.template_files import collect_templates


def words(html):
    return words_of(text_of(shown_html(html)))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<p title="a > b">Mo&#39;s 1,200&nbsp;ft</p><p>A—B</p>', "mos 1200 ft a b"),
        ("<script>var a</script><!-- b --><b>1 &lt; 2</b>", "1 2"),
        ("GRÖSSE Größe Şəki नमस्ते", "grösse grösse şəki नमस्ते"),
        ("東京は。", "東 京 は"),
    ],
)
def test_words_are_what_a_reader_sees(html, expected):
    assert b" ".join(words(html)).decode() == expected


def test_a_word_of_the_template_is_the_pages_own_when_a_cell_says_it(project):
    project.config["vars"] = {"pitch": "Book your stay today"}
    project.save()
    project.write("templates/end.html", "<p>Thanks for reading</p>")
    project.write(
        "templates/town.html",
        '<h1 id="{{ row.id }}">{{ row.name }}</h1><p>The town is on the map. {{ row.notes }}</p>'
        '{{ "Fine print" }} {{ site.vars.pitch }}{% include "templates/end.html" %}',
    )
    site = load_site(project.directory)
    boilerplate = Boilerplate(site.config, "town", collect_templates(site))
    page = "Ely The town is on the map. See the eels. Fine print Book your stay today Thanks for "
    assert boilerplate.own_words(words(page + "reading"), enough=50) == 4


@pytest.mark.parametrize("by_dictionary", [False, True])
def test_known_passages_change_no_word_or_shingle(by_dictionary):
    chance = random.Random(1)
    tokens = ["a", "It's", "3.5", "東京都の空港", "é", "\u0301x", "-", "\n", "word"]

    def text(length):
        return "".join(chance.choice(tokens) + chance.choice(["", " ", " "]) for _ in range(length))

    literals = [text(60), text(3), text(70), "", "x" * 50]
    passages = Passages(literals, by_dictionary=by_dictionary)
    for _ in range(300):
        parts = (chance.choice([*literals, text(1), text(4)]) for _ in range(chance.randrange(6)))
        words = words_of(page := "".join(parts), by_dictionary=by_dictionary)
        assert passages.split(page) == (words, shingles_of(words))
    first, second = (passages.split(f"{n} {literals[0]}").shingles for n in "12")
    assert first[9] is second[9]


def test_only_the_start_of_a_huge_page_is_compared(monkeypatch):
    monkeypatch.setattr("seo_pipeline.content.checks.words.MAX_SHINGLES", 2)
    assert shingles_of(words_of("a b c d e f")) == [b"a b c", b"b c d"]

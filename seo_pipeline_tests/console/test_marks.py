import pytest

from seo_pipeline.console.marks import doubted, marked_html, marked_text


@pytest.mark.parametrize(
    ("html", "quote", "result"),
    [
        ("<p>In 95 of 1950</p>", "95", "<p>In <mark>95</mark> of 1950</p>"),
        ("<h2>Ely</h2><p>Paris</p>", "Paris", "<h2>Ely</h2><p><mark>Paris</mark></p>"),
        (
            "<b>Queen</b>\nAnne's &lt;i&gt;",
            "**Queen** Anne's <i>",
            "<b><mark>Queen</mark></b><mark>\nAnne's &lt;i&gt;</mark>",
        ),
        ("95km", "95", "<mark>95</mark>km"),
        ("I can’t help", "I can't help", "<mark>I can’t help</mark>"),
        ("人口は130万です", "130万", "人口は<mark>130万</mark>です"),
        (
            '<a title="Paris">x</a><script>Paris</script>',
            "Paris",
            '<a title="Paris">x</a><script>Paris</script>',
        ),
    ],
)
def test_the_very_words_are_marked_in_what_a_reader_sees(html, quote, result):
    phrases = doubted([{"field": "sections.intro", "message": f"no support for “{quote}”"}])
    assert marked_html(html, phrases) == result


def test_text_stays_text():
    assert marked_text("<b>Paris\ue000", ["Paris"]) == "&lt;b&gt;<mark>Paris</mark>"

import pytest

from seo_pipeline.content.checks.kept_words import KeptWords


@pytest.mark.parametrize(
    ("source", "phrase", "edited", "is_kept"),
    [
        ("It lies 95km away.", "95", "<p>It lies 95km away.</p>", True),
        ("It lies 95km away.", "95", "Distance: 95 km", True),
        ("It is the 14th largest.", "14", "It is the 14th largest.", True),
        ("It earns $3.5m a year.", "3.5", "It earns $3.5m a year.", True),
        ("인구는 95,000명입니다.", "95,000", "인구는 95,000명입니다.", True),
        ("파리에 있습니다", "파리", "파리에 있습니다", True),
        ("人口は130万です", "130万", "<p>人口は130万です</p>", True),
        ("Queen Victoria's home", "Queen Victoria", "Queen Victoria&#39;s house", True),
        ("It has 95,000 people.", "95,000", "Population: <b>95</b>,000", True),
        ("It has 95,000 people.", "95,000", "<td>12</td><td>95000</td>", True),
        ("It has 95,000 people.", "95,000", '<script>{"a": "95,000"}</script>', True),
        (
            "By [Lake](https://a.example) Geneva",
            "Lake](https://a.example) Geneva",
            "Lake Geneva",
            True,
        ),
        ("I can’t help you.", "I can't help", "I can’t help you.", True),
        (
            "It has a mill by the old river.",
            "a mill by the old river",
            "It has a mill by the sea.",
            True,
        ),
        ("It has 95,000 people.", "95,000", "It has 9,500 people.", False),
        ("It has 10 parks.", "10", '<h2>Top 10 sights</h2><td colspan="10">', False),
        ("I cannot provide more.", "I cannot provide", "I cannot wait to go back.", False),
    ],
)
def test_whether_doubted_words_are_kept(source, phrase, edited, is_kept):
    assert KeptWords([edited]).has(phrase, source) == is_kept


def test_what_is_kept_of_a_text():
    source = "It is a world-class town by [the river](https://a.example/b). Nobody lives there."
    kept = KeptWords(['It is a world-class town by <a href="https://a.example/b">the sea</a>.'])
    assert kept.of(source) == "It is a world-class town by [the ](https://a.example/b)."
    assert "class" not in KeptWords(["It is a town by the river."]).of(source)

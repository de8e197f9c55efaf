import pytest

from seo_pipeline.content.templates.safe_links import without_script_urls


@pytest.mark.parametrize(
    "attribute",
    [
        'href="javascript:x"',
        "HREF = ' \x01JaVa\nScript:x'",
        "href=vbscript:x",
        'src="data:text/html,x"',
        'href="java&#115;cript:x"',
    ],
)
def test_a_script_url_loses_its_attribute(attribute):
    assert without_script_urls(f'<a title="a>b" {attribute} id=c>t</a>') == (
        '<a title="a>b" id=c>t</a>'
    )


def test_text_and_other_attributes_stay():
    html = '<a title="see href=data:x" alt="Data: 1" href="/a?b=c&amp;d">href=javascript:x</a>'
    assert without_script_urls(html) == html


def test_what_the_author_wrote_stays():
    authored = '<a href="javascript:print()"><img src="data:image/png;base64,{{ row.png }}">'
    html = authored.replace("{{ row.png }}", "AAAA")
    assert without_script_urls(html, authored) == html
    assert without_script_urls('<a href="javascript:other()">', authored) == "<a>"

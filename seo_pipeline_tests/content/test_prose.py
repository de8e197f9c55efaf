import json
import random

import pytest

from seo_pipeline.content.prose import json_in, prose_of

PROSE = "York's **old**.\n\nIt has walls."


@pytest.mark.parametrize(
    "wrapper",
    [
        "<think>\nA `stray tick and ``` a fence.\n</think>\n\n{}",
        "<THINKING>Hm.</THINKING><reasoning>So.</reasoning>{}",
        "The template opened it.</think>\n{}",
        "[THINK]Hm.[/THINK]{}",
        "<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>{}",
        "<|channel>thought\nHm.<channel|>{}",
        "I should use\n```\nfoo\n</think>\n{}",
        "I should use\n```\nfoo\n</think>\n```\n{}\n```",
        "<think>I end with `</think>` and with </think>, then go on</think>{}",
        "<think> okay, so.\n</think> {}",
        "<think> okay then </think> {}",
        "{} <think>Right?</think>",
        "{}\n<think>Was that right",
        "```\n{}\n```",
        "```Markdown\r\n{}\r\n```",
        "~~~text\n{}\n~~~",
        '<div class="intro">\n{}\n</div>',
        "<answer>{}</answer>",
        '"{}"',
        "'{}'",
        '"""{}"""',
        "“{}”",
        "« {} »",
        "„{}“",
        '<think>Hm.</think>\n```html\n<p>"{}"</p>\n```',
    ],
)
def test_a_wrapper_is_taken_off(wrapper):
    assert prose_of(wrapper.format(PROSE)) == PROSE


@pytest.mark.parametrize(
    ("reply", "prose"),
    [
        ("<p>York's <b>old</b>.</p>\n    <p>It has walls.</p>", PROSE),
        (
            "<h2>Sights</h2><ol>\n  <li>Walls</li>\n  <li>Inns</li>\n</ol>",
            "## Sights\n\n1. Walls\n2. Inns",
        ),
        ('<p>See <a href="/york/">York</a><br/>now.</p>', "See [York](/york/)  \nnow."),
        ("<p>B&amp;B &lt;p&gt; <script>x</script></p>", "B&B &lt;p>"),
        ("<p>&lt;script&gt;x&lt;/script&gt; &amp;lt;</p>", "&lt;script>x&lt;/script> &amp;lt;"),
        ("<p>A List<T>, `<b>` and </think> too</p>", "A List&lt;T>, `<b>` and &lt;/think> too"),
        ("<p><strong>Town: </strong>quiet</p>", "**Town:** quiet"),
        ("<div><b>Town:</b>quiet, <i>old&nbsp;</i>too</div>", "**Town**:quiet, *old*\xa0too"),
        ("<ul><li><p>river</p></li><li><p>inn</p></li></ul>", "- river\n- inn"),
        ('<ol start="²"><li>A</li></ol>', "1. A"),
        ("<ul><li>A<ul><li>B</ul><li>C</ul>", "- A\n  - B\n- C"),
        ("<!DOCTYPE html>\n<html><head><title>X</title></head><body><p>Hi</p></body></html>", "Hi"),
        (
            "<p>1984. A year</p><p>10<sup>3</sup> <code>a_b</code></p>",
            "1984\\. A year\n\n10³ `a_b`",
        ),
        ('"They call it "Jorvik" here."', 'They call it "Jorvik" here.'),
        ("```markdown\nRun:\n```sh\nls\n```\n```", "Run:\n```sh\nls\n```"),
        ("```York is old.```", "York is old."),
        ("<think>It never ends", ""),
    ],
)
def test_what_is_inside_survives(reply, prose):
    assert prose_of(reply) == prose


@pytest.mark.parametrize(
    "markdown",
    [
        '"A" and "B"',
        "“A” and “B”",
        "'Tis York, the 'old city'",
        '"Go," she said.',
        '"',
        "# Title  \n\n\n\n* a &amp; b\n    * c\n\n    <p>code</p>\n\n> quote",
        "```python\nprint(1)\n```",
        "```\none\n```\nand\n```\ntwo\n```",
        "Write `<think>` and then `</think>`, or `<p>`.",
        "The <think> tag, and the <p> tag.",
        "Like so:\n```\n<think>Hm.</think>\n<p>Hi</p>\n```",
        "It ends its thoughts with </think> and then answers.",
        "It ends its thoughts with </think>\n\nThen it answers.",
        'It ends them with "</think>". Then it answers.',
        "思考は</think>で終わります。",
        "Wrap thoughts in <thinking> and </thinking> tags",
        "Write <think>Hm.</think> First.",
        "<think> tags are how it marks thinking.",
        "<think> and </think> are its tags.",
        "It ends so:\n```\n</think>\n```\nThen it answers.",
        "A town:\n\n- river\n  - market\n\n<p>quiet</p>\n\nThe `<b>` and `<p>` town.",
        "<p>One</p>\n\n- river\n  - market\n\n<p>Two</p>",
        "<p> opens what ends with <br>",
        "[Think](https://a.example/) again.",
        "<https://a.example/> is 1 < 2.",
    ],
)
def test_ordinary_markdown_is_left_alone(markdown):
    assert prose_of(markdown) == markdown


@pytest.mark.parametrize(
    "html", ["<div>" * 2000 + "</div>" * 2000, f"<ol>{'<li>a' * 50000}</ol>"], ids=["deep", "long"]
)
def test_html_too_big_to_convert_stays_text(html):
    assert prose_of(html) == html


def test_a_second_reading_changes_nothing():
    parts = ["<think>", "</think>", "```", "\n", '"', "“", "”", "<p>", "</p>", "a", " ", "&amp;"]
    parts += ["`", ".", "<b>", "</b>", "&lt;p>", "<div>", "</div>"]
    chance = random.Random(0)
    replies = ["".join(chance.choices(parts, k=chance.randint(1, 9))) for _ in range(3000)]
    for reply in [*replies, *("“" * depth + "a" + "”" * depth for depth in range(20))]:
        assert prose_of(prose_of(reply)) == prose_of(reply), reply


@pytest.mark.parametrize(
    "wrapper", ["{}", "```json\n{}\n```", "<think>{{}}</think>\n```\n{}\n```", "Hm.</think>{}"]
)
def test_json_is_unwrapped_and_its_strings_are_not(wrapper):
    document = json.dumps({"answer": "<p>End with </think> or ```.</p>"})
    assert json_in(wrapper.format(document)) == document

import json

import jsonschema
import pytest

from seo_pipeline.content import replies
from seo_pipeline.domain.errors import UnfitReply

FAQ = [{"question": "text", "answer": "markdown"}]
NESTED = {"verdict": "text", "pros": ["text"], "items": {"cons": ["markdown"]}}
PAIR = {"question": "Why?", "answer": "Because."}


@pytest.mark.parametrize(
    ("shape", "reply", "parts"),
    [
        (FAQ, {"items": [PAIR]}, {"s.0.question": "Why?", "s.0.answer": "Because."}),
        (["text"], {"items": ["a", "b\0"]}, {"s.0": "a", "s.1": "b"}),
        (
            NESTED,
            {"items": {"cons": []}, "pros": ["Light"], "verdict": ' "Good" '},
            {"s.verdict": "Good", "s.pros.0": "Light"},
        ),
    ],
)
def test_a_reply_that_fits_its_schema_gives_its_parts(shape, reply, parts):
    jsonschema.validate(reply, replies.schema_of(shape))
    stored = replies.accepted(shape, f"```json\n{json.dumps(reply)}\n```")
    assert list(replies.parts_of("s", shape, stored).items()) == list(parts.items())
    assert replies.fits("s", shape, parts)
    assert not replies.fits("s", "markdown", parts)
    assert not replies.fits("s", {"title": "text"}, parts)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ([PAIR], "it is not an object"),
        ({"faq": [PAIR]}, "it lacks 'items'"),
        ({"items": PAIR}, "items is not a list"),
        ({"items": [PAIR, {"question": "Who?"}]}, "items.1 lacks 'answer'"),
        ({"items": [PAIR | {"answer": 3}]}, "items.0.answer is not text"),
        ({"items": [PAIR | {"answer": None}]}, "items.0.answer is not text"),
        ({"items": [PAIR | {"source": "me"}]}, "items.0 has 'source', which was not asked for"),
    ],
)
def test_a_reply_that_breaks_its_schema_is_refused_with_the_place(reply, cause):
    assert not jsonschema.Draft202012Validator(replies.schema_of(FAQ)).is_valid(reply)
    with pytest.raises(UnfitReply, match=cause):
        replies.accepted(FAQ, json.dumps(reply))


@pytest.mark.parametrize(
    ("shape", "reply", "cause"),
    [
        (FAQ, '{"items": [{"question": "Why?", "answer": " "}]}', "items.0.answer is empty"),
        (FAQ, "Here are some questions.", "not JSON"),
        (FAQ, "[" * 100_000, "not JSON"),
        ("markdown", "<think>Hm.</think>", "empty"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_reply_with_nothing_to_publish_is_refused(shape, reply, cause):
    with pytest.raises(UnfitReply, match=cause):
        replies.accepted(shape, reply)


def test_items_keep_their_order_past_nine():
    texts = [f"tip {letter}" for letter in "abcdefghijkl"]
    parts = replies.parts_of("s", ["text"], json.dumps({"items": texts}))
    assert [parts[place] for place in replies.item_places("s", parts)] == texts

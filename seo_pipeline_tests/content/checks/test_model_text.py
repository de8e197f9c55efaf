from datetime import date

import pytest

from seo_pipeline.content.checks.model_talk import chatter_in, refusals_in
from seo_pipeline.content.checks.numbers import numbers_in, ungrounded

KNOWN = numbers_in(
    {
        "seats": "1200",
        "people": 1_234_567,
        "length": 7218,
        "latitude": -59.2826,
        "share": 0.35,
        "opened": date(1987, 3, 25),
        "closes": "17:45",
        "price": "€2.499,50",
        "gates": ["a", "b", "c", "d"],
        "open": True,
    }
)


@pytest.mark.parametrize(
    "text",
    [
        "1,200 or 1.200 or 1 200 or 1200.0 seats",
        "1.2 million, 1.23M or 1,234,567 people",
        "about 7,200 ft, over 7,000 ft, 7.2k",
        "59.28° or 59.3° or 59° south",
        "35% of them",
        "on March 25th, 1987 (25.3.1987, 1987-03-25), in the 1980s",
        "until 5:45 pm",
        "2,499.50 euros",
        "4 gates",
        "1. Go\n2) Stay\n\n## 9. Leave\n**10.** Return",
        "[a map](/maps/88/) of CO2 at https://example.org/77",
    ],
)
def test_supported_numbers_pass(text):
    assert ungrounded(text, KNOWN) == []


@pytest.mark.parametrize(
    "number",
    ["1,300", "1201", "1990", "1970s", "3 million", "7,300", "59.4", "36%", "1", "9" * 400],
)
def test_an_invented_number_is_named(number):
    assert ungrounded(f"It has 1,200 seats and {number} more.", KNOWN) == [number]


@pytest.mark.parametrize(
    ("text", "refusal", "chatter"),
    [
        ("I’m sorry, but I can’t assist with that.", True, False),
        ('"I cannot write that."', True, False),
        ("I don't have any specific information on Ely.", True, False),
        ("Sure, here's one. Ely is small.", False, True),
        ("Here is the revised description:\nEly is small.", False, True),
        ("Ely is small.\n\nLet me know if that works.", False, True),
        ("<think>Be brief.</think>Ely is small.", False, True),
        ("Of course, Ely is small. Certainly worth a day.", False, False),
        ("Here is a town where visitors cannot park.", False, False),
        ('"I can\'t provide more seats," the mayor said.', False, False),
        ("I can't help but like it. I can't recommend it enough.", False, False),
        ("It is known as an AI research hub.", False, False),
    ],
)
def test_a_model_talking_is_told_from_prose(text, refusal, chatter):
    assert (bool(refusals_in(text)), bool(chatter_in(text))) == (refusal, chatter)

from datetime import date

import orjson
import pytest

from seo_pipeline.sources.cells.parsers import PARSERS
from seo_pipeline.sources.limits import MAX_JSON_DEPTH


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("integer", "0", 0),
        ("integer", "-12.0", -12),
        ("integer", "9223372036854775807", 2**63 - 1),
        ("number", "12.0", 12),
        ("number", "3E5", 300000),
        ("number", "-.5", -0.5),
        ("number", "9007199254740993.000", 9007199254740993),
        ("number", "6e23", 6e23),
        ("number", "1,5", 1.5),
        ("number", "0,125", 0.125),
        ("number", "1.234,5", 1234.5),
        ("number", "\u22121,234.5", -1234.5),
        ("number", "1\u202f234,5", 1234.5),
        ("integer", "1'234", 1234),
        ("integer", "1.234.567", 1234567),
        ("integer", "12,34,567", 1234567),
        *[
            ("date", text, date(2024, 3, 25))
            for text in (
                "25.03.2024",
                "3/25/2024 12:00:00 AM",
                "25-Mar-2024",
                "March 25th, 2024",
                "Monday, 25 March 2024",
                "20240325",
                "45376",
                "2024年3月25日(月)",
                "2024. 3. 25.",
                "２０２４／３／２５",
                "٢٥/٠٣/٢٠٢٤",
                "2024-03-25T00:00:00+00:00",
            )
        ],
        *[("number", text, 99.9) for text in ("$99.9", "99,90 €", "US$ 99.90", "९९.९", "٩٩٫٩٠٠")],
        *[
            ("integer", text, 12)
            for text in ("USD 12", "12 kr.", "12,- €", "Rs.12", "$12 CAD", "１２", "12\u00a0zł")
        ],
        *[
            ("number", text, -5)
            for text in ("-$5", "$-5", "($5)", "$ (5.00)", "(5.0)", "5,00-", "－５円")
        ],
        ("number", "$.50", 0.5),
        ("number", "1.200,-", 1200),
        ("number", "($1,200.00)", -1200),
        ("integer", "١٬٢٣٤", 1234),
        ("number", "1.1%", 0.011),
        ("number", "%50", 0.5),
        ("number", "-100 %", -1),
        ("boolean", "WAHR", True),
        ("boolean", "FAUX", False),
        ("boolean", "TRUE", True),
        ("boolean", "no", False),
        ("date", "2024-02-29", date(2024, 2, 29)),
        ("date", "2024/2/9 00:00:00", date(2024, 2, 9)),
        ("json", '{"id": "12345678901234567890123"}', {"id": "12345678901234567890123"}),
        ("list", "b, a;; b | c d,", ["b", "a", "c d"]),
        ("list", '[" a, b", 7, 1.50, true, null, "", "7"]', ["a, b", "7", "1.5", "true"]),
        ("list", '["e\\u0301", "\u00e9"]', ["\u00e9"]),
        ("list", "[draft] a, b", ["[draft] a", "b"]),
        *[("list", text, None) for text in ("[]", ", ;")],
    ],
)
def test_good_cell(kind, text, value):
    parsed = PARSERS[kind](text)
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *[("integer", text) for text in ("NA", "1.5", "1.000", "1,000", "1_0", str(2**63))],
        *[
            ("number", text)
            for text in ("nan", "inf", "1e999", "1,50,0", "5 kg", "9" * 20, "9" * 5000)
        ],
        *[
            ("number", text)
            for text in ("5k", "$5K", "5 KM", "$5-$9", "$5 €", "(1)", "-(5.0)", "10²", "50¢", "5+")
        ],
        ("integer", "100%"),
        ("number", "50 K€"),
        ("number", "1,5M$"),
        ("boolean", "maybe"),
        *[("list", text) for text in ("['a', 'b']", '[["a"]]', '["\\u0000"]')],
        *[
            ("date", text)
            for text in (
                "01/02/2024",
                "25/03/24",
                "2024",
                "202403",
                "45376.5",
                "۱۴۰۲/۱۰/۱۱",
                "2023-02-29",
                "2024-01-01 12:00",
            )
        ],
        *[("json", text) for text in ("{a: 1}", "NaN", "1e999", f"[{2**64}]", '"\\ud800"')],
        ("json", "[" * (MAX_JSON_DEPTH + 1) + "]" * (MAX_JSON_DEPTH + 1)),
    ],
    ids=lambda text: text[:20],
)
def test_bad_cell(kind, text):
    with pytest.raises(ValueError, match=r"^(is|holds) "):
        PARSERS[kind](text)


def test_the_deepest_json_can_be_stored_inside_other_json():
    text = "[" * MAX_JSON_DEPTH + "1" + "]" * MAX_JSON_DEPTH
    assert text in orjson.dumps({"rows": [{"cell": PARSERS["json"](text)}]}).decode()

import pytest

from seo_pipeline.content.checks.numbers import numbers_in, ungrounded

KNOWN = numbers_in(
    {
        "length": 1234.5,
        "people": 7_654_321,
        "seats": 35_000,
        "visitors": 120_000_000,
        "share": 0.62,
        "opened": "1987-03-25",
        "opens": "09:30",
        "pieces": {"of": 3, "wrong": 4, "numbers": 500, "below": 2000},
    }
)


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("Sie ist {} km lang.", "1.234,5", "1.243,5"),
        ("Elle fait {} km.", "1\u202f234,5", "1\u202f334,5"),
        ("Dort leben {} Menschen.", "7,7 Millionen", "3 Millionen"),
        ("Dort leben {}. Menschen.", "7,65 Mio", "4 Mrd"),
        ("Sie wuchs in den {}er Jahren.", "1980", "1970"),
        ("यहाँ {} लोग रहते हैं।", "७६,५४,३२१", "76,45,321"),
        ("यहाँ {} लोग रहते हैं।", "76.5 लाख", "4 लाख"),
        ("{} प्रतिशत", "62", "63"),
        ("طولها {} كم.", "١٬٢٣٤٫٥", "٣٬٥٠٠"),
        ("يسكنها {} نسمة.", "٧٫٧ مليون", "٣ مليون"),
        ("A380は{}人乗りです。", "３５，０００", "３，５００"),
        ("https://a.example/1。定員は{}人です。", "3万5000", "4万2000"),
        ("{}人が訪れます。", "1.2億", "3億"),
        ("昭和{}年に開業しました。", "62", "63"),
        ("{}年代に開業しました。", "1980", "1970"),
        ("人口{}人", "760多万", "500多万"),
        ("百分之{}", "62", "63"),
        ("มีประชากร {}คน", "7.7 ล้าน", "3 ล้าน"),
        ("เปิดเมื่อ พ.ศ. {}", "2530", "2531"),
        ("เปิดเมื่อ 25 มีนาคม {}", "2530", "2531"),
        ("เปิดเมื่อ 25 มี.ค. {}", "๒๕๓๐", "๒๕๓๑"),
        ("เปิดเวลา {} น.", "09.30", "09.45"),
    ],
)
def test_a_number_is_read_in_its_local_form(sentence, right, wrong):
    assert ungrounded(sentence.format(right), KNOWN, as_local=True) == []
    assert ungrounded(sentence.format(wrong), KNOWN, as_local=True) == [wrong]

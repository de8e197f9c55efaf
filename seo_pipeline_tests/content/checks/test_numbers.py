from datetime import time

import pytest

from seo_pipeline.content.checks.numbers import numbers_in, ungrounded

SAME = [
    (1_200_000, "1,2 Millionen; 1,2 Mio.; 1,2 millones; 1,2 milhão; 1,2 milioni; 1,2 miljoen"),
    (1_200_000, "1,2 млн; 1,2 миллиона; 1,2 мільйона; 1,2 milyon; 1,2 mln; 1,2 juta; 12 lakh"),
    (1_200_000, "120万; 120萬人; 120만; １２０万; 12 लाख; ١٫٢ مليون; 1 million 200 thousand"),
    (1_200_000, "１，２００，０００; ١٬٢٠٠٬٠٠٠; १२,००,०००"),
    (120_000_000, "1億2000万; 1億2千万; 1.2亿; 12 crore"),
    (35_000_000, "3千5百万; 3,500万"),
    (12_345, "1万2345"),
    (2_500_000_000, "2,5 Milliarden; 2,5 mil millones; 2,5 bilhões; 2,5 млрд; 25億; 2,5 milyar"),
    (3 * 10**12, "3 Billionen; 3 trillion; 3兆; 3万亿"),
    (45_000, "45 Tausend; 45 mil; 45 тыс.; 4.5万; 45 tys."),
    (0.35, "35 Prozent; 35 por ciento; ３５％"),
    ("21:0", "9 PM; 9:00 p.m.; 21h; 21:00; 21.00 Uhr; 21時"),
    (time(21, 30), "9.30pm; 9:30 PM; 21h30; ２１：３０"),
    ("0:0", "12 AM"),
]


@pytest.mark.parametrize(("fact", "spellings"), SAME)
def test_a_number_is_the_same_however_it_is_written(fact, spellings):
    for written in spellings.split("; "):
        assert ungrounded(f"Ca. {written} hier", numbers_in(fact)) == [], written
        assert ungrounded(f"Ca. {written} hier", numbers_in(777)) != [], written
        assert ungrounded(str(fact).removesuffix(":00"), numbers_in(written)) == [], written


@pytest.mark.parametrize(
    ("fact", "text", "flagged"),
    [
        (1_200_000, "1,5 Millionen", ["1,5"]),
        (1_200_000, "1,2 Milliarden", ["1,2"]),
        (1_200_000, "120億", ["120"]),
        (1_200_000, "1,2 Millionen 77 Orte", ["77"]),
        (5_000_000, "5 minutes", ["5"]),
        ("5 m", "5 million", ["5 million"]),
        ("21:0", "8 PM", ["8"]),
        ("21:0", "9:45 PM", ["45"]),
        ("20:9", "8 cores", ["8"]),
    ],
)
def test_another_number_is_still_flagged(fact, text, flagged):
    assert ungrounded(text, numbers_in(fact)) == flagged


def test_short_scales_are_read_in_text():
    assert (
        ungrounded("$2.5B, £1.2m and from 5 to 9 pm", numbers_in([25e8, 12e5, "17:0-21:0"])) == []
    )

"""Digits and their marks in other scripts, as ASCII."""

import re
import unicodedata

_LOCAL_DIGIT = re.compile(r"(?![0-9])\d")
# Not NFKC, which would also turn 10² into 102.
_MARKS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    **dict.fromkeys(map(ord, "\u200e\u200f\u061c")),  # marks of direction
    **str.maketrans("\u3000\u2212\u066a\u066b\u066c\uffe5\uffe6\uffe1", " -%.'¥₩£"),
}


def in_ascii_digits(text: str) -> str:
    if text.isascii():
        return text
    return _LOCAL_DIGIT.sub(lambda it: str(unicodedata.decimal(it[0])), text.translate(_MARKS))

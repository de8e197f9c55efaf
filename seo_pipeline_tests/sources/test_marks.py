from unicodedata import is_normalized, normalize

from seo_pipeline.sources.cells.combining_marks import with_marks_in_order


def test_a_long_run_of_marks_is_put_in_order_and_means_the_same():
    text = "a" + "\u0301\u0316\u0f73\u0323" * 300 + "≠" + "\u0344\u0316" * 500
    assert is_normalized("NFD", ordered := with_marks_in_order(text))
    assert normalize("NFC", ordered) == normalize("NFC", text)

import pytest

from seo_pipeline.operations.locales.source_columns import cause_in_source, cell_changes

COLUMNS = {"s": "s_ar", "s (original)": "s"}
CUT = '"' + "a" * 39 + "…"


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ('n: 1 → 2; s: "a" → (empty); template s', 'n: 1 → 2; s_ar: "a" → (empty); template s'),
        ('its messages in ar; s: "a" → "b"', 'its messages in ar; s_ar: "a" → "b"'),
        (f"s: {CUT} → {CUT}; s (original): 1 → 2", f"s_ar: {CUT} → {CUT}; s: 1 → 2"),
        ('s: "old" → "new"; s (original): "old" → "new"', 's: "old" → "new"'),
        ('s (original): (no column) → "a"; setting lists', "setting lists"),
        ('n: "a" → "b; s: 1 → 2"', 'n: "a" → "b; s: 1 → 2"'),
        ("its list s: city/1@ar", "its list s: city/1@ar"),
    ],
)
def test_a_cause_names_the_column_that_was_edited(stored, shown):
    assert cause_in_source(stored, COLUMNS, cell_changes(['s: "old" → "new"'])) == shown

"""A small form of benchmarks/check_quality.py."""

import pytest

from benchmarks.check_quality import KINDS, against_exact_jaccard, planted_faults


@pytest.mark.slow
def test_planted_faults_are_caught_and_good_pages_are_not():
    result = planted_faults(size=400, faults=10, seed=2)
    assert sum(result["caught"].values()) >= 0.95 * 10 * len(KINDS)
    assert min(result["caught"][kind] for kind in KINDS) >= 8
    assert result["flagged"] < 0.02 * result["good"]


@pytest.mark.slow
def test_near_duplicates_agree_with_exact_jaccard():
    result = against_exact_jaccard(size=300, seed=2)
    assert result["found"] >= 0.95 * result["twins"] > 20
    assert result["false"] == 0

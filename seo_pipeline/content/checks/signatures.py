"""What the twin index keeps of a page: digests, a MinHash sketch, and the buckets it falls in.

Titles and descriptions are compared without case or spacing. Texts are compared by the Jaccard
similarity of their runs of three words. The sketch has 128 values, and each band of them names a
bucket (locality-sensitive hashing). `stages/validate/twins.py` confirms the likeliest members of
those buckets exactly, so the index can miss a twin but cannot invent one.

The width of a band follows `similarity`, so two types are compared only if theirs are in one range:
under 0.6, under 0.85, or from 0.85 up. Keys are stored, so changing how they are made, or how
`words` splits text, would hide every stored page from the index.
"""

import math
import unicodedata
from collections.abc import Sequence, Set
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

from seo_pipeline.config.checks import Checks
from seo_pipeline.config.locales import Locale
from seo_pipeline.domain.content import Content

_PERMUTATIONS = 128
_SEED = 1
_FEWEST_BANDS = 8
_MISSED_AT_THRESHOLD = 0.02


class Signature(NamedTuple):
    """A part is None or empty when its check is off."""

    title: int | None
    description: int | None
    sketch: bytes
    """The low byte of each MinHash value."""
    bands: list[int]

    @property
    def keys(self) -> set[int]:
        """These name its buckets. 32 bits keep the index small; a match is confirmed anyway."""
        digests = (self.title, self.description)
        return {*self.bands, *[bucket_of(digest) for digest in digests if digest is not None]}


def bucket_of(digest: int) -> int:
    return digest >> 32


def sign(
    site: str, locale: Locale, checks: Checks, pages: Sequence[tuple[Content, list[bytes]]]
) -> list[Signature]:
    """The signatures of pages of one type, each given with its shingles."""
    # Each site and locale has buckets of its own, so a probe never meets another's like pages.
    site = site if locale.is_default else f"{site}@{locale.language}"
    sketches: list[tuple[bytes, list[int]]] = [(b"", [])] * len(pages)
    if pages and checks.near_duplicate.on:
        sketches = _sketches(site, checks.near_duplicate.similarity, [own for _, own in pages])
    titles, descriptions = checks.duplicate_title.on, checks.duplicate_description.on
    return [
        Signature(
            _line_digest(f"{site} title", content.title) if titles else None,
            _line_digest(f"{site} description", content.description) if descriptions else None,
            *(sketch if shingles else (b"", [])),
        )
        for (content, shingles), sketch in zip(pages, sketches, strict=True)
    ]


def _line_digest(kind: str, line: str) -> int:
    folded = " ".join(unicodedata.normalize("NFKC", line).casefold().split())
    return _digest(f"{kind} {folded}")


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _sketches(
    site: str, similarity: float, shingles: list[list[bytes]]
) -> list[tuple[bytes, list[int]]]:
    import numpy as np  # slow to import, and most commands sign nothing
    from rensa import RMinHash

    matrix = RMinHash.digest_matrix_from_token_byte_sets(shingles, _PERMUTATIONS, _SEED)
    values = np.fromiter(chain.from_iterable(matrix.to_rows()), np.int64).reshape(-1, _PERMUTATIONS)
    count, width = _banding(similarity)
    salt = f"{site} {RMinHash.ALGORITHM_VERSION} {width}"
    weights = np.array([_digest(f"{salt} {place}") | 1 for place in range(count * width)], np.int64)
    bands = (values[:, : count * width] * weights).reshape(-1, count, width).sum(axis=2) >> 32
    return list(zip(map(bytes, values.astype(np.uint8)), bands.tolist(), strict=True))


def _banding(similarity: float) -> tuple[int, int]:
    """How many bands of how many values find nearly every pair that is this similar."""
    width = 8 if similarity >= 0.85 else 4 if similarity >= 0.6 else 2
    needed = math.log(_MISSED_AT_THRESHOLD, 1 - similarity**width) if similarity < 1 else 1
    return max(_FEWEST_BANDS, math.ceil(needed)), width


def estimates(sketch: bytes, others: Sequence[bytes]) -> list[float]:
    """The Jaccard similarity that its sketch suggests with each of the others."""
    import numpy as np

    joined = b"".join([other or bytes(_PERMUTATIONS) for other in others])
    same = np.frombuffer(joined, np.uint8).reshape(-1, _PERMUTATIONS) == memoryview(sketch)
    found: list[float] = (same.sum(axis=1, dtype=np.uint8) / _PERMUTATIONS).tolist()
    return found


def lowest_estimate(similarity: float) -> float:
    """Three standard errors under: a pair this similar is almost never estimated lower."""
    return similarity - 3 * math.sqrt(similarity * (1 - similarity) / _PERMUTATIONS)


def jaccard(shingles: Set[bytes], other: Set[bytes]) -> float:
    shared = len(shingles) - len(shingles - other)  # of twins, this is the small set to make
    return shared / (len(shingles) + len(other) - shared) if shared else 0.0

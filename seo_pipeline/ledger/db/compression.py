"""Documents that are stored together are compressed by Zstandard, with a few as a dictionary.

Pages of one template have most of their bytes in common, which only a shared dictionary can save.
A document with no dictionary is plain JSON, as those of a small batch are.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
import zstandard

from seo_pipeline.ledger.db.schema import dictionaries, inputs, revisions
from seo_pipeline.ledger.db.transaction import Transaction

FEWEST_DOCUMENTS = 100
_DOCUMENTS_PER_SAMPLE = 25
_LARGEST_DICTIONARY = 100_000


def compress(tx: Transaction, documents: Sequence[bytes]) -> tuple[int | None, Sequence[bytes]]:
    """Return the id of the dictionary to store with these documents, and what to store of each."""
    if len(documents) < FEWEST_DOCUMENTS:
        return None, documents
    fitting = _LARGEST_DICTIONARY * len(documents) // max(1, sum(map(len, documents)))
    step = max(_DOCUMENTS_PER_SAMPLE, len(documents) // max(1, fitting))
    samples = b"".join(documents[step // 2 :: step])[:_LARGEST_DICTIONARY]
    (dictionary_id,) = tx.new_ids(dictionaries, 1)
    tx.insert(dictionaries, ["id", "data"], [(dictionary_id, zstandard.compress(samples))])
    compressor = zstandard.ZstdCompressor(dict_data=_dictionary(samples))
    return dictionary_id, list(map(compressor.compress, documents))


def decompress(tx: Transaction, stored: Sequence[Sequence[Any]]) -> list[bytes]:
    """Return the document of each row that ends in a dictionary's id and the stored bytes."""
    documents = [row[-1] for row in stored]
    places: dict[int, list[int]] = {}
    for place, row in enumerate(stored):
        if row[-2] is not None:
            places.setdefault(row[-2], []).append(place)
    if not places:
        return documents
    query = sa.select(dictionaries).where(tx.among(dictionaries.c.id, places))
    for dictionary_id, data in tx.rows(query):
        decompressor = zstandard.ZstdDecompressor(_dictionary(zstandard.decompress(data)))
        for place in places[dictionary_id]:
            try:
                documents[place] = decompressor.decompress(documents[place])
            except zstandard.ZstdError:
                continue  # left as it is, a damaged one fails only its own page
    return documents


def prune(tx: Transaction) -> None:
    """Delete the dictionaries that no document needs any more."""
    unused = set(tx.scalars(sa.select(dictionaries.c.id)))
    for table in (inputs, revisions) if unused else ():
        unused -= set(tx.scalars(sa.select(table.c.dictionary_id).distinct()))
    tx.delete(dictionaries.c.id, unused)


def _dictionary(samples: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(samples, zstandard.DICT_TYPE_RAWCONTENT)

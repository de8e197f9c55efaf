"""Digests, which tell whether two things are the same but never which is newer."""

from hashlib import sha256

import orjson


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def digest_of(value: object) -> str:
    """Digest anything that JSON can hold, whatever the order of its keys."""
    return digest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def compact_json(value: object) -> bytes:
    """Serialize JSON without orjson's spare capacity, for values that are kept by the million."""
    return bytes(memoryview(orjson.dumps(value)))

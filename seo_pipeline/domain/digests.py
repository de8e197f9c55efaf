"""Digests. They tell whether two things are the same, never which is newer."""

from hashlib import sha256

import orjson


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def digest_of(value: object) -> str:
    """Digest anything that JSON can hold, whatever the order of its keys."""
    return digest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def compact_json(value: object) -> bytes:
    """JSON to keep by the million: what orjson returns has room to grow, many times its size."""
    return bytes(memoryview(orjson.dumps(value)))

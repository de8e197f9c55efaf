"""The ending that marks a generated file as ours, so that nobody else's is overwritten."""

_MARK = "made by seo-pipeline"

MARKUP_STAMP = f"<!-- {_MARK} -->\n"
TEXT_STAMP = f"# {_MARK}\n"
JSON_STAMP = {"generator": _MARK}
"""JSON has no comments, so this is the last member of an indented object."""

_ENDINGS = tuple(
    stamp.strip().encode() for stamp in (MARKUP_STAMP, TEXT_STAMP, f'"generator": "{_MARK}"\n}}')
)


def is_stamped(body: bytes) -> bool:
    return body.rstrip().endswith(_ENDINGS)

"""The comment that marks a generated file as ours, so that nobody else's is overwritten."""

_MARK = "made by seo-pipeline"

MARKUP_STAMP = f"<!-- {_MARK} -->\n"
TEXT_STAMP = f"# {_MARK}\n"


def is_stamped(body: bytes) -> bool:
    return body.rstrip().endswith((MARKUP_STAMP.strip().encode(), TEXT_STAMP.strip().encode()))

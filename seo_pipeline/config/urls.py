"""The `urls` setting: how a site spells its paths."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from seo_pipeline.config.values import Settings, added_later, as_switch

TrailingSlash = bool | Literal["keep"]


def _style(given: object) -> object:
    if (switch := as_switch(given)) is not None:
        return switch
    if str(given).lower() != "keep":
        raise ValueError("must be true, false or keep")
    return "keep"


class Urls(Settings):
    trailing_slash: Annotated[TrailingSlash, BeforeValidator(_style)] = True
    """`true` adds a final slash, `false` drops it, and `keep` follows the pattern.

    A path that ends in `.html` never gains one. `/a/b/` is the file `a/b/index.html`, and `/a/b` is
    the file `a/b.html` or the S3 key `a/b`. With `false` or `keep`, a path that ends in `.php`,
    `.aspx` or the like is that file; set `destination.host`, or a server will not send it as HTML.

    With `false`, a link that a template writes with a final slash loses it. A change moves every
    page, so the change guard holds it.
    """
    slugs: Literal["ascii", "local"] = added_later("ascii")
    """How the `slug` filter spells other languages.

    `ascii` gives `koln` for Köln and `dongjing` for 東京. `local` writes Latin, Greek and Cyrillic
    text in ASCII as the page's language does, so `koeln` on a German page, and keeps every other
    script. A change moves the pages whose slugs differ.
    """

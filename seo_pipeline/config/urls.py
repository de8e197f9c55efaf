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
    slugs: Literal["ascii", "local"] = added_later("ascii")

"""Shops' exports, which have a row for each variant or picture of a product."""

import re
from collections.abc import Sequence

from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind
from seo_pipeline.operations.first_site.identity import Identity, groups_of
from seo_pipeline.operations.first_site.naming import Name

_PRODUCT = ("handle", "slug", "parent", "group", "product", "style", "item")
_VARIANT = ("variant", "option", "size", "color", "colour")
_NEARLY_ALL = 0.8
_BACK_OFFICE = re.compile(
    r"google shopping|seo |meta:|included /|cost[ _](per|of)"
    r"|download|purchase note|(in )?stock\b|image (position|alt)|gift card|published"
    r"|status|handle|url handle|is featured|visibility|tax |allow |sold indiv|backorders"
    r"|low stock|position|attribute \d+ (name|visible|global|default)|parent|upsells|cross-sells"
    r"|(variant )?(inventory|fulfil|requires|tax|grams|weight unit|charge|continue selling)"
)
_OPTION = re.compile(r"((?:option|attribute) ?\d+) value(?:\(s\))?", re.IGNORECASE)


def is_shop(columns: Sequence[Column]) -> bool:
    """Tell whether it is Shopify's or WooCommerce's export, or a feed for Google Merchant."""
    is_feed = {"availability", "image_link"} <= {column.name.lower() for column in columns}
    return is_feed or bool(handle_of(columns)) or any(map(is_row_type, columns))


def handle_of(columns: Sequence[Column]) -> Column | None:
    """Return the column by which Shopify knows a product."""
    by_name = {column.name.lower(): column for column in columns}
    is_shopify = "title" in by_name and any(column.says(words.PRICE) for column in columns)
    return by_name.get("handle") or by_name.get("url handle") if is_shopify else None


def find_products(columns: Sequence[Column]) -> tuple[Identity, Name] | None:
    """Find a code that the variants of a product share, and the name that goes with it."""
    handle, has_prices = handle_of(columns), any(column.says(words.PRICE) for column in columns)
    has_variants = any(column.says(_VARIANT) for column in columns)
    names = [col for col in columns if col.says(words.NAME) and col.kind is Kind.TEXT]
    for code in sorted(columns, key=lambda column: -column.says(_PRODUCT)):
        is_handle = code is handle
        if not (code.is_code and code.filled == 1 and (is_handle or code.variety < 1)):
            continue
        groups = groups_of([code])
        for name in sorted(names, key=lambda column: -column.says(words.NAME)):
            named = sum(len({name.cells[at] for at in rows} - {None}) == 1 for rows in groups)
            is_its_name = min(named, len(name.counts)) >= _NEARLY_ALL * len(groups)
            is_continued = name.filled < 1 and named == len(groups) and (has_prices or has_variants)
            if is_its_name and (
                is_handle or is_continued or (has_variants and code.says(_PRODUCT))
            ):
                reason = "the variants and pictures of a product share it, and so share a page"
                return Identity([code], reason, True, True), Name([name], "it names the product")
    return None


def is_row_type(column: Column) -> bool:
    kinds = {cell.partition(",")[0] for cell in column.sample}
    is_woo = kinds <= {"simple", "variable", "variation", "grouped", "external"}
    return is_woo and bool(kinds & {"simple", "variable"}) and column.says(words.CATEGORY) > 1


def is_back_office(column: Column) -> bool:
    return (
        bool(_BACK_OFFICE.match(column.name.lower()))
        or is_row_type(column)
        or column.says(words.PUBLISHED) > 1
    )


def is_of_variant(column: Column) -> bool:
    return column.says(("variant", "sku", "barcode", "price")) > 0


def option_names(columns: Sequence[Column]) -> dict[Column, Column]:
    """Pair each column of an option's values, such as Red, with the one that names it: Colour."""
    by_name = {column.name.lower(): column for column in columns}
    options = {column: _OPTION.fullmatch(column.name) for column in columns}
    names = {col: f"{found[1]} name".lower() for col, found in options.items() if found}
    return {col: by_name[name] for col, name in names.items() if name in by_name}

"""Which URLs a Search Console property holds, and which of those are a site's."""

import re
from urllib.parse import quote, unquote, urlsplit

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.errors import InputError

_DOMAIN = "sc-domain:"


def require_cover(name: str, base_url: str) -> None:
    host = urlsplit(base_url).hostname or ""
    if name.startswith(_DOMAIN):
        covers = f".{_ascii(host)}".endswith(f".{_ascii(name.removeprefix(_DOMAIN))}")
    else:
        covers = Address(name).path_of(_folder(base_url)) is not None
    if not covers:
        raise InputError(
            f"the property {name} does not cover {base_url}; set `search.console.property` to one "
            f"that does, such as {_DOMAIN}{host.removeprefix('www.')} or {_folder(base_url)}"
        )


def holds_others(name: str, base_url: str) -> bool:
    return name != _folder(base_url)


def site_pattern(base_url: str) -> str:
    """Match the site's URLs, by either scheme and with or without `www.`, in RE2 and in `re`."""
    parts = urlsplit(base_url)
    folder = unquote(parts.path).rstrip("/")
    folders = "|".join(map(re.escape, sorted({folder, quote(folder), parts.path.rstrip("/")})))
    host = re.escape(parts.netloc.lower().removeprefix("www."))
    return rf"^https?://(www\.)?{host}{f'({folders})' if folder else ''}([/?#]|$)"


def _folder(base_url: str) -> str:
    return f"{base_url.rstrip('/')}/"


def _ascii(host: str) -> str:
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host

"""What every host is given, and the `_redirects` of a site that names none."""

from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar, NamedTuple

from seo_pipeline.config.destinations import export_format
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import urls
from seo_pipeline.content.stamp import TEXT_STAMP

NEAR = 0.9
"""A warning comes at this share of a limit."""
RULE_FILES = ("_redirects", "_headers", ".htaccess")
"""Another tool's site may have these."""
ADOPTED = "# The rest was adopted.\n"
_LAST = "# Only if no rule above matches.\n"


class Served(NamedTuple):
    redirects: Mapping[str, str]
    """This maps each old path to a path within the site or an outside URL, weightiest first."""
    pages: Collection[str] = ()
    """These are the paths of pages that do not end in a slash."""


class AnyHost:
    """Its rules are in the one form that Netlify and Cloudflare both take."""

    files: ClassVar[tuple[str, ...]] = ("_redirects",)
    """It writes these, each with any static file of that name merged in."""
    serves_rules: ClassVar[bool] = False
    """Whether the rules are sure to be obeyed, so that an old URL needs no stub."""
    status: ClassVar[str] = "301"

    def __init__(self, config: SiteConfig) -> None:
        self.config = config
        self.address = urls.Address(config.base_url)

    @property
    def not_found_by_prefix(self) -> dict[str, str]:
        """The 404 page of each locale but the default. An export has none."""
        paths = (
            () if export_format(self.config.destination) else self.config.not_found_paths.items()
        )
        return {locale.prefix: path for path, locale in paths if not locale.is_default}

    def rules(self, redirects: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
        """Select the redirects that its rules can hold. `own` has the site's own files by name."""
        theirs = {rule[0] for rule in rules_in(own.get("_redirects", ""))}
        return {
            old: new
            for old, new in redirects.items()
            if self.address.href(old) not in theirs and not self.would_loop(old, new)
        }

    def would_loop(self, old: str, new: str) -> bool:
        """Netlify matches a rule with or without its final slash, and by the file behind it."""
        alike = urls.page_identity(old), urls.page_identity(urls.respelled(old))
        return new.startswith("/") and urls.page_identity(new) in alike

    def redirects_itself(self, old: str, new: str) -> bool:
        """Tell whether the host takes the two for one URL, so that a stub might hide the page."""
        return False

    def texts(self, served: Served) -> dict[str, str]:
        """Write what each of `files` must say."""
        lines = (
            f"{self.address.href(old)} {self.address.link_to(new)} {self.status}\n"
            for old, new in sorted(served.redirects.items())
        )
        return {"_redirects": "".join(lines)}

    def catch_alls(self) -> dict[str, str]:
        """Write what must end each file, since it would hide the site's own rules."""
        return {}

    def merged(self, served: Served, own: Mapping[str, str]) -> list[tuple[str, bytes]]:
        """Make the files. Ours come first in each, or a catch-all of the site's would hide them."""
        texts = self.texts(served)
        names = dict.fromkeys([*self.files, *own])
        joined = {name: texts.get(name, "") + _ended(own.get(name, "")) for name in names}
        for name, text in self.catch_alls().items():
            joined[name] += text and _LAST + text
        return [(f"/{name}", (text + TEXT_STAMP).encode()) for name, text in joined.items() if text]

    def warnings(
        self, redirects: int, paths: Collection[str], own: Mapping[str, str]
    ) -> Iterator[str]:
        """Say which limits a site with this many redirects, and files at these paths, is near."""
        yield from ()


class WebServer(AnyHost):
    """It matches paths exactly and has no limit, so its rules can hold every redirect."""

    serves_rules = True

    def rules(self, redirects: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
        return dict(redirects)


def rules_in(text: str) -> list[list[str]]:
    """Split a `_redirects` file into the words of each rule."""
    return [words for line in text.splitlines() if (words := line.split()) and words[0][0] != "#"]


def adopted_part(merged: bytes) -> bytes:
    """Return the rules of another tool's that one of our files carries."""
    rest = merged.partition(ADOPTED.encode())[2].removesuffix(TEXT_STAMP.encode())
    return rest.partition(_LAST.encode())[0]


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else f"{text}\n"

"""The `destination` setting: the kinds that exist, and what each must declare about itself."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, PlainValidator, SerializeAsAny

from seo_pipeline.config.values import SettingError, Settings, added_later
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.wording import suggest

KINDS = {
    "directory": "seo_pipeline.destinations.directory:DirectorySettings",
    "s3": "seo_pipeline.destinations.s3.settings:S3Settings",
    "wordpress": "seo_pipeline.destinations.wordpress.settings:WordPressSettings",
}
"""The registry of destinations. A kind's module is imported when a site names it."""

Host = Literal["netlify", "cloudflare", "nginx", "apache"]
Format = Literal["html", "markdown", "json"]


@dataclass(frozen=True)
class Capabilities:
    """What a kind of destination can do. The stages ask this, and never which kind it is."""

    formats: tuple[str, ...] = ("html",)
    """The renderers whose output it takes. The first is the default."""
    site_files: bool = True
    """Whether it serves files that belong to no page: sitemaps, stylesheets and static files."""
    by_identity: bool = False
    """Whether it finds a page by `Location.identity`, so that the page keeps its id in a move."""
    reads_per_second: float = 100.0
    """How fast an audit reads it by default."""
    bare_paths: bool = False
    """Whether it can hold both `/a` and `/a/b`. If not, the page `/a` is the file `a.html`."""


FILE_STORE = Capabilities()
POST_STORE = Capabilities(formats=("post",), site_files=False, by_identity=True)


class DestinationSettings(Settings):
    """The base of each kind's settings. Loading them must import no slow or optional client."""

    label: ClassVar[str] = "this destination"
    capabilities: ClassVar[Capabilities] = FILE_STORE

    kind: str

    @abstractmethod
    def identity(self) -> str:
        """Name where the site goes. It is stored, and other text means another destination."""

    @abstractmethod
    def open(self, site_directory: Path, clock: Clock) -> Any:
        """Return the `Destination`, without touching it."""

    def folder(self, site_directory: Path) -> Path | None:
        """Return the folder that it writes to, if that is on this machine."""
        return None

    def page_fields(self) -> dict[str, Any]:
        """Return the templates of any values that it takes with each page."""
        return {}


class FileSettings(DestinationSettings):
    """The base of kinds that keep any bytes under any name."""

    format: Format = added_later("html")
    """What each page is written as.

    `markdown` and `json` are exports, for another generator to build. Give an export a folder of
    its own. Another format is another destination: the change waits for `confirm`, and the old
    files stay.
    """


class FolderSettings(FileSettings):
    """The base of kinds whose files some web server is given to serve."""

    host: Host | None = added_later(None)
    """The server to write 301 and 404 rules for.

    Without it, each old URL gets a stub and a line in `_redirects`.

    - `netlify` and `cloudflare` write `_redirects` and `_headers`.
    - `nginx` writes `seo-pipeline/nginx.conf`. Include it, and reload nginx after each deploy.
    - `apache` writes `.htaccess`, which needs `mod_rewrite` and `AllowOverride All` on Apache 2.4.
    """


class CustomSettings(BaseModel):
    """`kind` names a class, and the other keys are its own."""

    # It has no methods, since one would hide a key of the same name.
    model_config = ConfigDict(extra="allow", frozen=True)

    kind: str
    """A `Destination` class, as `package.module:Class`. Other keys are its own.

    The module may be installed, or lie in the site's or the project's folder. The class is made
    with `(config, site_directory)`, and finds the keys on `config.destination`. Changing any of
    them makes it a new destination, so read secrets from the environment.
    """


def settings_of(given: Any) -> DestinationSettings | CustomSettings:
    if isinstance(given, DestinationSettings | CustomSettings):
        return given
    if not isinstance(given, dict):
        raise ValueError("must be a mapping, such as {kind: directory, path: public}")
    kind = str(given.get("kind") or "directory")
    if re.fullmatch(r"[\w.]+:\w+", kind):
        return CustomSettings.model_validate(given)
    if kind not in KINDS:
        hint = f"{suggest(kind, KINDS)} (or name your own as package.module:Class)"
        raise SettingError(f"there is no kind of destination {kind!r}; {hint}", "kind")
    model: type[DestinationSettings] = resolve_name(KINDS[kind])
    if "format" in given and not issubclass(model, FileSettings):
        cause = f"{model.label} takes posts, not files; only a directory or S3 has a format"
        raise SettingError(cause, "format")
    if "host" in given and not issubclass(model, FolderSettings):
        cause = f"{model.label} reads no web server's rules; only a directory has a host"
        raise SettingError(cause, "host")
    return model.model_validate(given)


def export_format(settings: DestinationSettings | CustomSettings) -> str | None:
    """Return the format of a site whose files another generator is to build."""
    if isinstance(settings, FileSettings) and settings.format != "html":
        return settings.format
    return None


AnyDestination = Annotated[
    SerializeAsAny[DestinationSettings | CustomSettings], PlainValidator(settings_of)
]

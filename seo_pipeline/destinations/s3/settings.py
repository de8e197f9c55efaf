"""The settings of `kind: s3`."""

from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from seo_pipeline.config.destinations import Capabilities, FileSettings
from seo_pipeline.config.values import PlainUrl, Text, added_later
from seo_pipeline.destinations.s3.headers import CacheControl
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.errors import InputError


class S3Settings(FileSettings):
    capabilities = Capabilities(bare_paths=True)

    kind: Literal["s3"]
    """A bucket. It needs the extra `s3`.

    Credentials come from boto3's usual sources. They need `s3:ListBucket`, and `s3:GetObject`,
    `s3:PutObject` and `s3:DeleteObject` under the prefix. No ACL is set, so the bucket's policy
    decides what is public.
    """
    bucket: Text
    """An existing bucket's name."""
    prefix: str = ""
    """The folder of keys that holds the site.

    With `atlas`, `/a/b/` is the key `atlas/a/b/index.html`.
    """
    endpoint_url: PlainUrl | None = None
    """Any S3-compatible server. Default: AWS.

    It is addressed by path.

    With `urls.trailing_slash: false`, a page with children needs a server that holds both the keys
    `a` and `a/b`. AWS does, and SeaweedFS does not. If the server has no conditional writes, the
    run warns, and reads each key before it writes it.
    """
    region: str | None = None
    """The bucket's region. Default: boto3's."""
    cache_control: CacheControl = added_later(CacheControl())
    """One `Cache-Control` value, or a mapping.

    A new value goes out with each key's next write. To give it to all keys now, delete
    `seo-pipeline/style.css` under the prefix and `run`. No `lastmod` moves. The release marker
    and the owner's mark are always `no-store`.
    """

    def identity(self) -> str:
        return f"s3:{(self.endpoint_url or '').rstrip('/')}/{self.bucket}/{self.prefix.strip('/')}"

    def open(self, site_directory: Path, clock: Clock) -> Any:
        if not find_spec("boto3"):
            raise InputError("destination: s3 needs boto3; install it, or the extra `s3`")
        return resolve_name(f"{__package__}.destination:S3Destination")(self, clock)

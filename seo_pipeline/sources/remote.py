"""Tables that are downloaded from a web server or from S3. No message quotes a web address."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from email.message import Message
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from seo_pipeline.config.sources import Source, check_url
from seo_pipeline.domain.calls import CallFailed, reason_of, request
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.digests import digest, digest_of
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.s3_client import S3Fault, connect, translating
from seo_pipeline.sources import limits
from seo_pipeline.sources.formats import SUFFIX_OF_TYPE, WORKBOOKS, format_suffix

_STALL_SECONDS = 30
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|[a-z][a-z0-9]*[\s>])", re.I)
_ERROR_AT_END = re.compile(rb'\n\s*</?[a-z][^\n"]*>\s*\Z', re.I)
"""A script that dies in mid-export appends markup. A cell of markup would end in a quote."""
_SAVED_AT = ("docProps/", "meta.xml")
_GZIP = b"\x1f\x8b"
_SHORTEST_SECRET = 6
_NOT_A_TABLE = (
    "it sent a web page, such as a sign-in form, and not a table; the address must give the file "
    "to anyone who has it (for a Google Sheet, one that ends in /export?format=csv)"
)


class Seen(NamedTuple):
    """A table's version, and what its server needs to say that it is still the same."""

    version: str
    etag: str | None
    modified: str | None


class Download(NamedTuple):
    data: bytes
    suffix: str
    etag: str | None = None
    modified: str | None = None

    def digest(self) -> str:
        """A workbook that is made for each request differs each time in its dates alone."""
        if self.suffix in WORKBOOKS:
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(self.data)) as book:
                parts = [(part.filename, part.file_size, part.CRC) for part in book.infolist()]
                return digest_of(sorted(p for p in parts if not p[0].startswith(_SAVED_AT)))
        return digest(self.data)


class Downloads:
    """The remote tables of one plan. Each is fetched once, and only if its rows are needed."""

    def __init__(self, earlier: Mapping[str, Seen] | None = None) -> None:
        self._earlier = earlier or {}
        self._files: dict[str, Download] = {}
        self._echoed: set[str] = set()
        self.seen: dict[str, Seen] = {}
        """This has what was downloaded, by the digest of its address."""

    def version(self, source: Source) -> str:
        key = self._fetch(source, conditional=True)
        return (self.seen.get(key) or self._earlier[key]).version

    def file(self, source: Source) -> tuple[Path, bytes]:
        """Return a name that is safe to show and has the table's suffix, and the table."""
        download = self._files[self._fetch(source, conditional=False)]
        name = source.label.removeprefix("s3://")
        has_suffix = name.lower().endswith(download.suffix)
        return Path(name if has_suffix else name + download.suffix), download.data

    def release(self) -> None:
        self._files.clear()

    @contextmanager
    def masking_addresses(self) -> Iterator[None]:
        """A server's refusal may echo its address, which an error would quote as a header."""
        try:
            yield
        except InputError as error:
            if (cause := self.masked(error.cause)) == error.cause:
                raise
            raise InputError(cause, error.file, error.line) from None

    def masked(self, text: str) -> str:
        for secret in sorted(self._echoed, key=len, reverse=True):
            text = text.replace(secret, "…")
        return text

    def _fetch(self, source: Source, *, conditional: bool) -> str:
        url = _address(source)
        if (key := digest(url.encode())) in self._files:
            return key
        get = _from_s3 if urlsplit(url).scheme == "s3" else _from_web
        try:
            download = get(url, self._earlier.get(key) if conditional else None)
            if download and _WEB_PAGE.match(download.data):
                raise CallFailed(_NOT_A_TABLE)
            if download and _ERROR_AT_END.search(download.data[-2000:]):
                raise CallFailed("it ends in markup, such as an error page, so rows may be missing")
        except CallFailed as error:
            raise InputError(f"the table cannot be fetched: {error}", source.label) from None
        if download:
            self._files[key] = download
            self.seen[key] = Seen(download.digest(), download.etag, download.modified)
            start = download.data[:100_000]
            self._echoed |= {part for part in _secret_parts(url) if part.encode() in start}
        return key


def _secret_parts(url: str) -> set[str]:
    parts = urlsplit(url)
    written = re.split("[/&=]", f"{parts.password or ''}/{parts.path}/{parts.query}")
    return {
        part for one in written for part in (one, unquote(one)) if len(part) >= _SHORTEST_SECRET
    }


def _address(source: Source) -> str:
    if not (url := source.url or os.environ.get(source.url_env or "", "").strip()):
        raise InputError(f"the environment variable {source.url_env} is not set", source.label)
    try:
        return check_url(url)
    except ValueError as error:
        raise InputError(f"the environment variable {error}", source.label) from None


def _from_web(url: str, seen: Seen | None) -> Download | None:
    """Return None if the table is as it was seen."""
    conditions = {"If-None-Match": seen.etag, "If-Modified-Since": seen.modified} if seen else {}
    conditions = {name: value for name, value in conditions.items() if value}
    # A compressed body that is cut short can decode without an error.
    headers = {"Accept-Encoding": "identity", **conditions}
    try:
        with request("GET", url, _STALL_SECONDS, headers) as response:  # type: ignore[arg-type]
            if response.status_code != 200:
                raise CallFailed(f"HTTP {response.status_code} is not a whole table")
            if urlsplit(url).scheme == "https" != response.url.scheme:
                raise CallFailed("it redirects from https to plain http")
            said = response.headers
            data = _read(response.iter_bytes(), int(said.get("Content-Length", 0)))
    except CallFailed as error:
        if error.status == 304 and conditions:
            return None
        raise
    # A file can change again within the second that its date names.
    modified = said.get("Last-Modified")
    dated = modified if said.get("Date") not in (None, modified) else None
    etag, dated = (text if text and text.isascii() else None for text in (said.get("ETag"), dated))
    suffix = _suffix(unquote(urlsplit(url).path), said)
    if "gzip" in said.get("Content-Encoding", "") and not data.startswith(_GZIP):
        suffix = suffix.removesuffix(".gz") or ".csv"  # the client has unpacked it
    return Download(data, suffix, etag, dated)


def _from_s3(url: str, seen: Seen | None) -> Download | None:
    if not find_spec("boto3"):
        raise CallFailed("install seo-pipeline again with its extra `s3`")
    bucket, _, key = url[len("s3://") :].partition("/")
    condition = {"IfNoneMatch": seen.etag} if seen and seen.etag else {}
    try:
        client = connect(None, None, read_timeout=_STALL_SECONDS, retries={"max_attempts": 1})
        with closing(client), translating():
            reply = client.get_object(Bucket=bucket, Key=key, **condition)  # type: ignore[arg-type]
            with closing(reply["Body"]) as body:
                data = _read(body.iter_chunks(1 << 16), reply.get("ContentLength", 0))
    except S3Fault as fault:
        if fault.status == 304 and condition:
            return None
        raise CallFailed(fault.cause) from None
    except (OSError, ValueError) as error:
        raise CallFailed(f"the request failed: {reason_of(error)}") from None
    return Download(data, _suffix(key, reply["ResponseMetadata"]["HTTPHeaders"]), reply.get("ETag"))


def _read(chunks: Iterable[bytes], announced: int) -> bytes:
    too_large = CallFailed(f"it is over the limit of {limits.MAX_DOWNLOAD_BYTES:,} bytes")
    if announced > limits.MAX_DOWNLOAD_BYTES:
        raise too_large
    deadline, data = SYSTEM_CLOCK.monotonic() + limits.MAX_DOWNLOAD_SECONDS, io.BytesIO()
    try:
        for chunk in chunks:
            if data.write(chunk) and data.tell() > limits.MAX_DOWNLOAD_BYTES:
                raise too_large
            if SYSTEM_CLOCK.monotonic() > deadline:
                raise CallFailed(f"it took over the limit of {limits.MAX_DOWNLOAD_SECONDS} s")
    except CallFailed:
        raise
    except Exception as error:  # each client has errors of its own for this
        cause = f"the download was cut off after {data.tell():,} bytes: {reason_of(error)}"
        raise CallFailed(cause) from None
    return data.getvalue()


def _suffix(path: str, headers: Mapping[str, str]) -> str:
    """Tell the format by the address, else by the file's name or type. The default is CSV."""
    message = Message()
    for name in ("content-disposition", "content-type"):
        message[name] = headers.get(name, "")
    suffixes = map(format_suffix, (path, message.get_filename("")))
    by_type = SUFFIX_OF_TYPE.get(message.get_content_type(), ".csv")
    return next(filter(None, suffixes), by_type)

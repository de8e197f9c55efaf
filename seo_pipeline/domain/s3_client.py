"""The S3 client of sources and destinations, imported on first use, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.request_retries import RequestFailed
from seo_pipeline.domain.retry_after import seconds_to_wait

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_THROTTLES = {"SlowDown", "Throttling", "ThrottlingException", "RequestLimitExceeded"}
_USUAL_WAIT, _LONGEST_WAIT = 1.0, 3600.0
_OF_THE_BUCKET = {
    "NoSuchBucket": "there is no such bucket",
    "InvalidBucketName": "that is not a bucket's name",
    "InvalidAccessKeyId": "the server does not know the access key",
    "SignatureDoesNotMatch": "the secret key is wrong",
    "ExpiredToken": "the credentials have expired",
    "InvalidToken": "the session token is wrong",
    "AccessDenied": "these credentials are not allowed to",
    "RequestTimeTooSkewed": "this machine's clock is wrong",
    "PermanentRedirect": "the bucket is in another region; set `region` or AWS_DEFAULT_REGION",
    "AuthorizationHeaderMalformed": "the region may be wrong; set `region` or AWS_DEFAULT_REGION",
}
_NO_CREDENTIALS = (
    "no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
)


@dataclass(eq=False)
class S3Fault(RequestFailed):
    cause: str
    status: int | None = None
    """The HTTP status, or None if no reply came."""
    code: str = ""
    of_the_bucket: bool = False
    """No page is to blame, and no other would fare better."""
    retry_after: float | None = None
    request_id: str | None = None

    def __str__(self) -> str:
        return self.cause

    @property
    def is_absence(self) -> bool:
        return self.status == 404 and not self.of_the_bucket

    @property
    def is_unmet_condition(self) -> bool:
        return self.is_absence or self.status == 412 or self.code == "ConditionalRequestConflict"

    @property
    def is_unsupported(self) -> bool:
        return self.status == 501

    @property
    def transient(self) -> bool:  # type: ignore[override]
        if self.of_the_bucket or self.is_unsupported:
            return False
        passing = self.status in (408, 429) or self.code in ("RequestTimeout", "OperationAborted")
        return passing or self.status is None or self.status >= 500 or self.code in _THROTTLES

    @property
    def may_have_landed(self) -> bool:
        return self.transient and self.retry_after is None


def connect(endpoint: str | None, region: str | None, **options: Any) -> "S3Client":
    """`options` are those of botocore's `Config`. A bad endpoint or region is a `ValueError`."""
    from botocore.config import Config
    from botocore.session import get_session

    # Without an endpoint of ours, the user's AWS configuration chooses.
    style: Any = {"addressing_style": "path"} if endpoint else None
    config = Config(connect_timeout=10, s3=style, **options)
    with translating():
        session = get_session()
        session.register_component("data_loader", _api_loader())
        client: Any = session.create_client("s3", region, endpoint_url=endpoint, config=config)
    return cast("S3Client", client)


@cache
def _api_loader() -> Any:
    """Sessions share it, since parsing S3's API is slow."""
    return import_module("botocore.loaders").create_loader()


@contextmanager
def translating() -> Iterator[None]:
    """Raise `S3Fault` in place of the client's own errors."""
    from botocore import exceptions as boto

    try:
        yield
    except boto.ClientError as error:
        raise _of_reply(error.response) from None
    except (boto.HTTPClientError, boto.IncompleteReadError) as error:
        raise S3Fault(f"the reply was lost ({type(error).__name__})") from None
    except boto.SSLError as error:
        raise S3Fault(f"TLS failed: {error.kwargs.get('error')}", of_the_bucket=True) from None
    except boto.ConnectionError:
        raise S3Fault("the server cannot be reached", of_the_bucket=True) from None
    except boto.NoCredentialsError:
        raise S3Fault(_NO_CREDENTIALS, of_the_bucket=True) from None
    except boto.BotoCoreError as error:
        raise S3Fault(" ".join(str(error).split()), of_the_bucket=True) from None


def _of_reply(reply: Any) -> S3Fault:
    """The server's own message is left out, since it can quote the credentials."""
    about, code = reply.get("ResponseMetadata", {}), reply.get("Error", {}).get("Code") or ""
    status = about.get("HTTPStatusCode", 500)
    asked = about.get("HTTPHeaders", {}).get("retry-after", "")
    cause = f"HTTP {status} {'' if code.isdigit() else code}".strip()
    fault = S3Fault(cause, status, code, request_id=about.get("RequestId") or None)
    if code in _OF_THE_BUCKET:
        fault.cause = f"{_OF_THE_BUCKET[code]} ({cause})"
    fault.of_the_bucket = code in _OF_THE_BUCKET or status in (301, 401, 403, 507)
    if status == 429 or code in _THROTTLES or (status == 503 and asked):
        wait = seconds_to_wait(asked, SYSTEM_CLOCK.time(), _LONGEST_WAIT)
        fault.retry_after = wait or _USUAL_WAIT
    return fault

"""A Google service account: its key, and the tokens that it is granted."""

import json
import os
from pathlib import Path
from urllib.parse import urlencode

from google.auth import crypt, jwt
from pydantic import BaseModel, Field

from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.domain.clock import SYSTEM_CLOCK, Clock
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import plain_query
from seo_pipeline.search.replies import fetch

_AUDIENCE = "https://oauth2.googleapis.com/token"
"""This names Google in the JWT. The request goes to the key's `token_uri`."""
_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_FIELDS = "client_email", "private_key", "token_uri"
_LARGEST_KEY = 65536
_LIFETIME, _MARGIN = 3600, 300
_NEW_KEY = "download a JSON key of the service account from the Google Cloud console"


class _Granted(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    expires_in: float = _LIFETIME


class ServiceAccount:
    """google-auth only signs. Its `Credentials` may call other services, and quote replies."""

    def __init__(self, variable: str, clock: Clock) -> None:
        self._variable, self._clock = variable, clock
        self._tokens: dict[str, tuple[str, float]] = {}
        key = _read_key(variable)
        self.email, self._token_uri = plain_query(key["client_email"]), key["token_uri"]
        try:
            self._signer = crypt.RSASigner.from_service_account_info(key)  # type: ignore[no-untyped-call]
            self._assertion("")  # a key of another algorithm fails only when it signs
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"the private key in {variable} is damaged; {_NEW_KEY}") from None

    def token(self, scope: str) -> str:
        token, good_until = self._tokens.get(scope, ("", 0.0))
        if not token or self._clock.monotonic() >= good_until:
            granted = self._ask(scope)
            token = granted.access_token
            self._tokens[scope] = token, self._clock.monotonic() + granted.expires_in - _MARGIN
        return token

    def forget_tokens(self) -> None:
        self._tokens.clear()

    def _assertion(self, scope: str) -> bytes:
        now = int(SYSTEM_CLOCK.time())
        claims = {"iss": self.email, "aud": _AUDIENCE, "iat": now, "exp": now + _LIFETIME}
        signed: bytes = jwt.encode(self._signer, claims | {"scope": scope})  # type: ignore[no-untyped-call]
        return signed

    def _ask(self, scope: str) -> _Granted:
        form = urlencode({"grant_type": _GRANT, "assertion": self._assertion(scope)}).encode()
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        try:
            return fetch(_Granted, self._token_uri, headers, form)
        except CallFailed as error:
            if error.transient:
                error.args = (f"no token was granted: {error}",)
                raise
            if b"invalid_grant" in error.reply:
                cause = (
                    f"Google refused the key in {self._variable} (invalid_grant). Check this "
                    f"machine's clock; if the key or {self.email} was deleted or disabled, "
                )
            else:
                cause = f"the `token_uri` of the key in {self._variable} gave no token: {error}; "
            raise InputError(cause + _NEW_KEY) from None


def _read_key(variable: str) -> dict[str, str]:
    """No message quotes the variable, which may hold the key itself in any form."""
    if not (value := os.environ.get(variable, "").strip()):
        cause = "set it to the path of the service account's JSON key file"
        raise InputError(f"the environment variable {variable} is not set; {cause}")
    try:
        key = json.loads(value if value.startswith("{") else _start_of(value))
    except OSError as error:
        cause = f"{error.strerror}; set it to the key file's absolute path, or to the JSON itself"
        raise InputError(f"the file that {variable} names cannot be read: {cause}") from None
    except (ValueError, RecursionError):
        raise InputError(f"the key in {variable} is not JSON; {_NEW_KEY}") from None
    for name in _FIELDS:
        if not (isinstance(key, dict) and isinstance(key.get(name), str) and key[name]):
            cause = f"is not a service account's, as it has no `{name}`"
            raise InputError(f"the key in {variable} {cause}; {_NEW_KEY}")
    return dict(key)


def _start_of(path: str) -> bytes:
    with Path(os.path.expanduser(path)).open("rb") as file:
        return file.read(_LARGEST_KEY)

"""An HTTP client that stops reading a response at a limit, which the SDKs have no setting for."""

from contextlib import closing
from typing import Any

import httpx2

from seo_pipeline.llm.protocol import LARGEST_RESPONSE


class BoundedClient(httpx2.Client):
    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """The limit is on the decompressed body, which the client decodes a piece at a time."""
        body = bytearray()
        options["stream"] = True
        with closing(super().send(request, **options)) as response:
            for piece in response.iter_bytes():
                body += piece[: LARGEST_RESPONSE + 1 - len(body)]
                if len(body) > LARGEST_RESPONSE:
                    break
        headers = response.headers.copy()
        headers.pop("content-encoding", None)
        status = response.status_code
        return httpx2.Response(status, headers=headers, content=bytes(body), request=request)


def is_oversized(response: httpx2.Response) -> bool:
    return len(response.content) > LARGEST_RESPONSE

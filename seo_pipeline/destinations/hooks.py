"""One call of one hook: a command or a webhook. Retries are the caller's."""

import os
import re
import signal
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import urlsplit

import orjson

from seo_pipeline.config.deploy import Hook
from seo_pipeline.domain.calls import CallFailed, post_json, secret

_OUTPUT_READ = 65536
_OUTPUT_SHOWN = 500
_SHORTEST_SECRET = 8
_SOUNDS_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|URL", re.IGNORECASE)


def call(
    hook: Hook, key: str, payload: Mapping[str, Any], directory: Path, secrets: Collection[str]
) -> None:
    """Raises `CallFailed`. `key` is equal for repeats; `secrets` names variables never to quote."""
    body = orjson.dumps(payload)
    if hook.url_env:
        post_json(secret(hook.url_env), body, hook.time_limit, {"Idempotency-Key": key})
        return
    environment = {
        **os.environ,
        "SEO_PIPELINE_EVENT": payload["event"],
        "SEO_PIPELINE_SITE": payload["site"],
        "SEO_PIPELINE_DEPLOY_ID": payload["deploy_id"] or "",
        "SEO_PIPELINE_IDEMPOTENCY_KEY": key,
    }
    # Files, not pipes: a command that ignores its input or leaves a daemon behind blocks nothing.
    with TemporaryFile() as stdin, TemporaryFile() as output:
        stdin.write(body + b"\n")
        stdin.seek(0)
        if fault := _run(hook, directory, environment, stdin, output):
            said = _last_words(output, secrets)
            raise CallFailed(f"{fault}: {said}" if said else fault)


def _run(
    hook: Hook, directory: Path, environment: dict[str, str], stdin: IO[bytes], output: IO[bytes]
) -> str | None:
    try:
        process = subprocess.Popen(
            hook.argv,
            cwd=directory,
            env=environment,
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    except OSError as error:
        raise CallFailed(f"it cannot be started: {error.strerror}", transient=False) from None
    try:
        code = process.wait(hook.time_limit)
    except subprocess.TimeoutExpired:
        return f"it was killed after its timeout of {hook.time_limit:g} s"
    finally:
        if process.returncode != 0:  # nothing of a failed call may overlap the next
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if code < 0:
        return f"it was ended by signal {-code}"
    return f"it exited with {code}" if code else None


def _last_words(output: IO[bytes], secrets: Collection[str]) -> str:
    output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_READ))
    text = output.read().decode(errors="replace").replace("\0", "")
    return " ".join(redact(text, secrets).split())[-_OUTPUT_SHOWN:]


def redact(text: str, secrets: Collection[str]) -> str:
    """Put names in place of the values of these variables, and of any that sounds secret."""
    names: dict[str, str] = {}
    for name, value in os.environ.items():
        if name in secrets or _SOUNDS_SECRET.search(name):
            names[value.strip()] = name
            with suppress(ValueError):
                url = urlsplit(value.strip())
                if url.netloc:
                    names.update(dict.fromkeys([url.path, url.query, url.password or ""], name))
    for value in sorted(names, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, f"${names[value]}")
    return text

"""Follows a page of the manual as its reader would: saves each file, and runs each command.

A code block is a file if the paragraph before it ends in the file's name and a colon. A `sh` block
has a command on each line, and a `console` block shows what its commands print, with `...` for any
lines. A command must exit 0, unless its comment says `exits N`.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx2
import yaml

from seo_pipeline_tests.support.cluster import PATIENCE, Member
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.services import free_port

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"(?P<lead>(?:[^\n]+\n)*)\n```(?P<language>\w+)\n(?P<text>.*?)^```$", re.S | re.M
)
_FILE = re.compile(r"`([^`]+)`(?:,\s+replace\s+its\s+`(\w+)`)?:$")
_SERVERS = {
    "dev": ("--port",),
    "console": ("--port",),
    "up": ("--port", "--console-port"),
    "serve webserver": ("--port",),
    "serve daemon": (),
    "worker": (),
}
"""The commands that run until they are stopped, with their options for ports."""
_READY = re.compile("The (daemon has started|worker is ready)")


def follow(name, stand_ins=None, since="", until=None):
    """Each of `stand_ins` replaces a text, such as an outside address, that the page must have."""
    page = (ROOT / name).read_text("utf-8")
    for shown, actual in (stand_ins or {}).items():
        assert shown in page, shown
        page = page.replace(shown, actual)
    page = page[page.index(since) : until and page.index(until)]
    for lead, language, text in BLOCK.findall(page):
        if language in ("sh", "console"):
            _run_block(text if language == "console" else re.sub("(?m)^(?=.)", "$ ", text))
        elif file := _FILE.search(lead):
            _save(Path(file[1]), text, " ".join(lead.lower().split()), replaced_key=file[2])


def _save(file, text, lead, replaced_key):
    if replaced_key or "merge into" in lead:
        old, new = map(yaml.safe_load, (file.read_text(), text))
        text = yaml.safe_dump(old | new if replaced_key else _merged(old, new), sort_keys=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a" if "add to" in lead else "w") as opened:
        opened.write(text)


def _merged(settings, more):
    if not (isinstance(settings, dict) and isinstance(more, dict)):
        return more
    return settings | {key: _merged(settings.get(key), value) for key, value in more.items()}


def _run_block(text):
    with ExitStack() as running:
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
            code, printed, complaints = _run(line, running)
            expected = re.search(r"# exits (\d)", line)
            assert code == (int(expected[1]) if expected else 0), f"$ {line}\n{printed}{complaints}"
            pattern = ".*".join(map(re.escape, (shown or "...\n").split("...\n")))
            assert re.fullmatch(pattern, printed, re.S), f"$ {line}\n{printed}"


def _run(line, running):
    program, *args = shlex.split(line, comments=True)
    if program == "cd":
        os.chdir(*args)
    elif program == "export":
        os.environ.update(arg.split("=", 1) for arg in args)
    elif program != "seo-pipeline" or ">" in args:
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            line, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        return done.returncode, done.stdout, done.stderr
    elif (ports := _SERVERS.get(args[0], _SERVERS.get(" ".join(args[:2])))) is not None:
        _serve(args, {option: free_port() for option in ports}, running)
    else:
        return command(None, *args)
    return 0, "", ""


def _serve(args, ports, running):
    """Start it on free ports and wait until it answers. It is stopped at the end of its block."""
    log = Path(running.enter_context(tempfile.TemporaryDirectory()), "log")
    options = [part for pair in ports.items() for part in pair]
    server = running.enter_context(closing(Member([*args, *options], log)))
    deadline = time.monotonic() + PATIENCE
    while not (all(map(_answers, ports.values())) if ports else _READY.search(log.read_text())):
        assert server.process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)
    running.callback(_stop, server)


def _answers(port):
    with suppress(httpx2.TransportError):
        url = f"http://127.0.0.1:{port}/"
        return httpx2.get(url, follow_redirects=True, trust_env=False).is_success


def _stop(server):
    server.signal(signal.SIGINT)
    assert server.process.wait(PATIENCE) == 0, server.log.read_text()

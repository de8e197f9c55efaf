"""docs/tutorial.md, carried out as it is written."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.services import require

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
BLOCK = re.compile(r"(?P<lead>[^\n]*)\n\n```(?P<language>\w+)\n(?P<text>.*?)^(?=```$)", re.S | re.M)


def output_of(line, monkeypatch):
    program, *args = shlex.split(line)
    if program == "cd":
        monkeypatch.chdir(*args)
        return ""
    if program == "seo-pipeline":
        result = command(None, *args)
        assert result.code == 0, result
        return result.out
    return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout


def test_each_command_prints_what_the_tutorial_shows(tmp_path, monkeypatch):
    require(shutil.which("rsync"), "rsync is not on PATH")
    monkeypatch.chdir(tmp_path)
    page = TUTORIAL.read_text()
    done = []
    for lead, language, text in BLOCK.findall(page):
        if language == "console":
            for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
                pattern = ".*".join(map(re.escape, shown.split("...\n")))
                printed = output_of(line, monkeypatch)
                assert re.fullmatch(pattern, printed, re.S), f"$ {line}\n{printed}"
                done.append(line)
        elif language != "sh":  # `up` never returns, and has tests of its own.
            (name,) = re.findall(r"`([^`]+)`:$", lead)
            with Path(name).open("a" if "Add to" in lead else "w") as file:
                file.write(text)
    assert done == re.findall(r"^\$ (.*)", page, re.M)
    assert len(list((tmp_path / "www").rglob("index.html"))) == 14

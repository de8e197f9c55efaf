"""The guides in docs/, carried out as they are written."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.services import require

DOCS = Path(__file__).parents[1] / "docs"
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


def merged(settings, more):
    if not (isinstance(settings, dict) and isinstance(more, dict)):
        return more
    return settings | {key: merged(settings.get(key), value) for key, value in more.items()}


def as_the_tiny_model_did(prompt, number):
    """Argon's replies and francium's answer are SmolLM2-135M-Instruct's. The rest follow them."""
    facts = dict(re.findall(r"^(\w+): (.*)", prompt, re.M))
    if "short title" in prompt:
        return json.dumps({"title": f"The {facts['family'].title()}: {facts['name']} and Its Uses"})
    invented = "It is used in the production of nuclear reactors and nuclear medicine."
    item = {"question": f"What is {facts['name']} used for?", "answer": facts.get("uses", invented)}
    return json.dumps({"items": [item]})


def follow(guide, monkeypatch, model_url=""):
    """Save each file and run each command of a guide, which must print what it shows."""
    page = (DOCS / guide).read_text().replace("http://127.0.0.1:8080/v1", model_url)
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
            if "Merge into" in lead:
                both = map(yaml.safe_load, (Path(name).read_text(), text))
                text = yaml.safe_dump(merged(*both), sort_keys=False)
            with Path(name).open("a" if "Add to" in lead else "w") as file:
                file.write(text)
    assert done == re.findall(r"^\$ (.*)", page, re.M)


@pytest.mark.slow
def test_each_command_prints_what_the_tutorial_shows(tmp_path, monkeypatch):
    require(shutil.which("rsync"), "rsync is not on PATH")
    monkeypatch.chdir(tmp_path)
    with ModelServer() as server:
        server.script = as_the_tiny_model_did
        follow("tutorial.md", monkeypatch, server.url)
    assert len(server.calls) == 20
    argon = (tmp_path / "www/noble-gases/argon/index.html").read_text()
    assert "<h2>What is Argon used for?</h2>" in argon and '"FAQPage"' in argon
    assert len(list((tmp_path / "www").rglob("index.html"))) == 14


def test_the_directory_guide_builds_a_sound_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("directory.md", monkeypatch)
    assert crawl.problems(tmp_path / "public", "https://tools.example") == []
    saw = (tmp_path / "public" / "saws" / "hacksaw" / "index.html").read_text()
    assert "ranks 1 in" in saw
    assert 'href="/tags/metal/"' in saw
    assert 'href="/compare/hacksaw-vs-tile-saw/"' in saw


def test_the_language_guide_adds_a_language(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("add-a-language.md", monkeypatch)
    assert crawl.problems(tmp_path / "public", "https://atlas.example") == []
    english, german = (
        [
            step["event"]
            for step in json.loads(command(None, "explain", page, "--json").out)["history"]
        ]
        for page in ("city/2", "city/2@de")
    )
    assert english.count("drafted") == 1 and "unchanged" in english
    assert german.count("published") == 1
    assert "untranslated" in command(None, "explain", "city/2@de").out

import re

from typer.main import get_command

from seo_pipeline.cli import app
from seo_pipeline_tests.support.commands import command


def names(group, *words):
    yield words
    for name, own in getattr(group, "commands", {}).items():
        yield from names(own, *words, name)


def test_every_command_has_help():
    every = list(names(get_command(app)))
    assert ("jobs", "list") in every
    for words in every:
        done = command(None, *words, "--help")
        assert (done.code, " ".join(["seo-pipeline", *words]) in done.out) == (0, True), words
        assert not re.search(r"\.\.\.[]}]\.\.\.", done.out), words
        # Markdown takes a line of a docstring that starts with "1." for a list.
        assert not re.search(r"(?m)^ +\d +[A-Z]", done.out), words

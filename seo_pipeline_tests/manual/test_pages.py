"""The manual is short, and all that it links to or names exists."""

import re
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest
import typer.main
from markdown_it import MarkdownIt

from seo_pipeline.cli import app
from seo_pipeline_tests.support.reader import PAGES, ROOT

ALL = [*PAGES, ROOT / "data/README.md", *ROOT.glob("benchmarks/*/README.md")]
each_page = pytest.mark.parametrize("page", ALL, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def inline(page):
    return [token for block in blocks(page) for token in block.children or ()]


def anchors(page):
    tokens = blocks(page)
    headings = [
        tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each link or image within the project."""
    for token in inline(page):
        if url := token.attrs.get("href") or token.attrs.get("src"):
            parts = urlsplit(url)
            if not parts.scheme:
                yield (page.parent / parts.path).resolve() if parts.path else page, parts.fragment


def test_it_has_under_25000_words():
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) < 25_000


@each_page
def test_each_link_resolves(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), (file, anchor)


def test_the_readme_links_to_each_page_and_each_picture_is_shown():
    readme, *others = PAGES
    assert set(others) - {file for file, _ in links(readme)} == set()
    shown = {file for page in PAGES for file, _ in links(page)}
    assert set((ROOT / "docs/images").iterdir()) - shown == set()


@each_page
def test_each_command_that_a_sentence_names_exists(page):
    """`test_guides.py` runs those in code blocks."""
    commands = typer.main.get_command(app).commands
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    for span in (token.content for token in inline(page) if token.type == "code_inline"):
        first, *rest = span.removeprefix("seo-pipeline ").split()
        if first == "make":
            assert rest[0] in targets, span
        elif module := re.search(r"\b((?:benchmarks|manual|seo_pipeline_tests)\.[\w.]+)", span):
            assert find_spec(module[1]), span
        elif (command := commands.get(first)) and rest:
            if hasattr(command, "commands"):
                command = command.commands[rest[0]]
            options = {option for parameter in command.params for option in parameter.opts}
            assert {word for word in rest if word.startswith("--")} <= options, span

"""A wheel and a git URL each install into an empty environment, and work with no checkout."""

import shutil
import subprocess
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

from seo_pipeline_tests.support import crawl, installs
from seo_pipeline_tests.support.installs import CHECKOUT, output_of
from seo_pipeline_tests.support.services import require

VERSION = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
TOOLS = """\
SKU,Name,Category,Price,Summary
H-1,Claw hammer,Hammers,14.50,Drives nails into wood and pulls them out again.
H-2,Rubber mallet,Hammers,9.00,Taps tiles into place and leaves no mark on them.
S-1,Panel saw,Saws,22.00,Cuts boards to length with few strokes and a clean edge.
S-2,Hacksaw,Saws,12.25,Its fine blade goes through pipes and bolts of any metal.
"""


@pytest.fixture
def source_files():
    """The checkout's files that git does not ignore, committed or not."""
    require(shutil.which("git") and (CHECKOUT / ".git").exists(), "this is no git checkout")
    listed = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return {name for name in listed.split("\0") if (CHECKOUT / name).is_file()}


@pytest.fixture
def installed_from_git(uv, source_files, tmp_path):
    repository = tmp_path / "repository"
    for name in source_files:
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, repository / name)
    settings = ["user.name=Ada", "user.email=ada@example.org", "commit.gpgsign=false"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "All"]):
        output_of(*git, *words, cwd=repository)
    with installs.installed(uv, f"git+{repository.as_uri()}") as program:
        shutil.rmtree(repository)
        yield program


def test_the_distributions_hold_the_package_and_the_example_and_no_more(
    distributions, source_files
):
    package = {name for name in source_files if name.startswith("seo_pipeline/")}
    bundled = {name for name in source_files if name.startswith("data/")} | {"dagster.yaml"}
    with tarfile.open(distributions.sdist) as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    assert held == package | bundled | {".gitignore", "PKG-INFO", "README.md", "pyproject.toml"}
    with zipfile.ZipFile(distributions.wheel) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == package | {f"seo_pipeline/bundled/{name}" for name in bundled}


@pytest.mark.slow
@pytest.mark.parametrize("install", ["installed_wheel", "installed_from_git"])
def test_an_install_runs_the_example_and_a_users_table_with_no_warning(
    install, request, outside_the_checkout
):
    program = request.getfixturevalue(install)

    def cli(*words):
        done = subprocess.run([program, *words], capture_output=True, text=True)
        progress = "airports: ", "tools: "
        stray = [line for line in done.stderr.splitlines() if not line.startswith(progress)]
        assert (done.returncode, stray) == (0, []), done
        return done.stdout

    assert cli("--version") == f"seo-pipeline {VERSION}\n"
    cli("init", "example")
    assert "airports: active, 3,452 pages published" in cli("run", "--project", "example")
    assert crawl.dangling(Path("example/public"), "https://airports.example") == []

    Path("tools.csv").write_text(TOOLS)
    cli("init", "tools", "--from", "tools.csv")
    cli("run", "--project", "tools")
    pages = [file.read_text() for file in Path("tools/public").rglob("index.html")]
    assert sum("<h1>Hacksaw</h1>" in page and "12.25" in page for page in pages) == 1

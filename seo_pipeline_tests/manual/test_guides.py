"""Each page of the manual that has commands, carried out as it is written."""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import openpyxl
import pytest

from seo_pipeline_tests.released import store_paused
from seo_pipeline_tests.support import crawl, search_files
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.dg_project import write_dg_project
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.reader import BLOCK, PAGES, ROOT, follow
from seo_pipeline_tests.support.receiver import Receiver
from seo_pipeline_tests.support.s3 import BUCKET
from seo_pipeline_tests.support.search_console import KEY_VARIABLE, SearchConsoleServer
from seo_pipeline_tests.support.services import require
from seo_pipeline_tests.support.table_server import TableServer
from seo_pipeline_tests.support.web_servers import serving

BASE_URL = "https://elements.example"
WITH_A_MODEL = "## Let a model write"
SHOPS = [["id", "name", "town"], [11, "Corner Books", "Ely"], [25, "Mill Bakery", "Rye"]]
SHOPS_CSV = "".join(",".join(map(str, row)) + "\n" for row in SHOPS)
slow = pytest.mark.slow


def test_each_page_with_commands_is_followed():
    followed = set(re.findall(r'follow\(\s*"([^"]+)"', Path(__file__).read_text()))
    assert followed == {
        str(page.relative_to(ROOT))
        for page in PAGES
        if {"sh", "console"} & {block[1] for block in BLOCK.findall(page.read_text("utf-8"))}
    }


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def after_the_tutorial(tmp_path_factory):
    require(shutil.which("rsync"), "rsync is not on PATH")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("tutorial"))
        follow("docs/tutorial.md", until=WITH_A_MODEL)
    return folder


@pytest.fixture
def elements(after_the_tutorial, tmp_path):
    """A copy of the tutorial's project, as the current folder."""
    shutil.copytree(after_the_tutorial, tmp_path, dirs_exist_ok=True)
    os.chdir(tmp_path / "elements")
    return Path.cwd()


def status():
    return command(None, "status", "--json").site


def as_the_tiny_model_did(prompt, number):
    """Argon's replies and francium's answer are SmolLM2-135M-Instruct's. The rest follow them."""
    facts = dict(re.findall(r"^(\w+): (.*)", prompt, re.M))
    if "short title" in prompt:
        return json.dumps({"title": f"The {facts['family'].title()}: {facts['name']} and Its Uses"})
    invented = "It is used in the production of nuclear reactors and nuclear medicine."
    item = {"question": f"What is {facts['name']} used for?", "answer": facts.get("uses", invented)}
    return json.dumps({"items": [item]})


@slow
def test_the_tutorial_ends_with_a_models_text_deployed(elements, tmp_path):
    with ModelServer() as server:
        server.script = as_the_tiny_model_did
        follow("docs/tutorial.md", {"http://127.0.0.1:8080/v1": server.url}, since=WITH_A_MODEL)
    assert len(server.calls) == 20
    argon = (tmp_path / "www/noble-gases/argon/index.html").read_text()
    assert "<h2>What is Argon used for?</h2>" in argon and '"FAQPage"' in argon
    assert len(list((tmp_path / "www").rglob("index.html"))) == 14


@slow
def test_the_readme_builds_the_example_and_a_table(tmp_path):
    """Both targets use this environment. The tests of installing cover `pip install`."""
    shutil.copytree(ROOT / "data", "data", ignore=shutil.ignore_patterns(".*", "public"))
    shutil.copy(ROOT / "Makefile", ".")
    Path("table.csv").write_text(SHOPS_CSV)
    Path("test_one.py").write_text("def test_it_runs():\n    open('tested', 'w').close()\n")
    installed = "-o .venv/.product-installed -o .venv/.dev-installed"
    make = f"\nMAKEFLAGS= make {installed} BIN={Path(sys.executable).parent} WORKERS=0 ARGS= "
    follow("README.md", {"\nmake ": make, "pip install .\n": ""})
    listed = crawl.sitemap_entries(tmp_path / "data/public", "https://airports.example")
    assert len(listed) == 3452 and Path("tested").exists()
    assert Path("my-site/public/corner-books/index.html").exists()


@slow
def test_a_workbook_becomes_a_site_that_follows_its_sheet():
    book = openpyxl.Workbook()
    for row in SHOPS:
        book.active.append(row)
    book.save("shops.xlsx")
    with TableServer(f"{SHOPS_CSV}31,Old Forge,Hay\n".encode()) as sheet:
        follow("docs/how-to/own-table.md", {"https://docs.google.com": sheet.origin})
        assert "1 added" in command(None, "plan", "--project", "shops").out


@slow
def test_a_branded_site_is_sound_under_its_path(elements):
    follow("docs/how-to/brand.md")
    about = Path("public/about/index.html").read_text()
    assert "Call 555 0100" in about and 'href="/guides/halogens/"' in about
    assert crawl.dangling(elements / "public", "https://acme.example/guides") == []


def test_the_directory_guide_builds_a_sound_site(tmp_path):
    follow("docs/how-to/directory.md")
    assert crawl.problems(tmp_path / "public", "https://tools.example") == []
    saw = (tmp_path / "public" / "saws" / "hacksaw" / "index.html").read_text()
    assert "ranks 1 in" in saw
    assert 'href="/tags/metal/"' in saw
    assert 'href="/compare/hacksaw-vs-tile-saw/"' in saw


def test_the_language_guide_adds_a_language(tmp_path):
    follow("docs/how-to/add-a-language.md")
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


@slow
def test_a_hosted_model_is_paid_once_for_what_was_tried(elements):
    os.environ["WRITER_API_KEY"] = "a-key"
    with ModelServer() as server:
        model = f"small\n    base_url: {server.url.removesuffix('/v1')}"
        follow("docs/how-to/models.md", {"YOUR-MODEL": model})
    assert len(server.calls) == 10 + 3


@slow
def test_reviewed_pages_go_out_and_the_rest_stay(elements):
    follow("docs/how-to/review.md")
    assert "<title>Uses of neon" in Path("public/noble-gases/neon/index.html").read_text()
    assert "<title>Francium (Fr)" in Path("public/alkali-metals/francium/index.html").read_text()


@slow
def test_a_site_is_deployed_with_hooks_and_then_to_s3(elements, bucket, seaweed):
    with Receiver(elements) as receiver:
        os.environ.update(PURGE_URL=f"{receiver.url}/purge", ALERT_URL=f"{receiver.url}/alert")
        os.environ["INDEXNOW_KEY"] = "0123456789abcdef"
        follow(
            "docs/how-to/deploy.md",
            {
                "INDEXNOW_KEY}": f'INDEXNOW_KEY, endpoint: "{receiver.url}/indexnow"}}',
                "bucket: my-site": f"bucket: {BUCKET}\n  endpoint_url: {seaweed.url}",
                "prefix: elements": f"prefix: {bucket.prefix}",
            },
        )
    assert Path("../www/seo-pipeline/nginx.conf").exists()
    assert all(receiver.at(path) for path in ("/purge", "/alert", "/indexnow"))
    assert bucket.get("halogens/index.html")["CacheControl"] == "public, max-age=300"


@slow
def test_a_site_moves_to_wordpress(elements, wordpress):
    os.environ["WORDPRESS_PASSWORD"] = wordpress.passwords["editor"]
    wordpress.api("POST", "pages", {"title": "Guides", "status": "publish"})
    wordpress.install_plugin()
    follow("docs/how-to/wordpress.md", {"https://example.com": wordpress.url, "robot": "editor"})
    assert "weather balloons" in wordpress.visit("/guides/noble-gases/helium/").text


@slow
def test_an_adopted_site_redirects_from_its_old_urls(elements, tmp_path):
    shutil.rmtree(".seo-pipeline")
    old = tmp_path / "old-site"
    (old / "element").mkdir(parents=True)
    (old / "element/2.php").write_text("<title>Helium</title>")
    follow("docs/how-to/move-in.md")
    assert (tmp_path / "originals/element/2.php").read_text() == "<title>Helium</title>"
    with serving("nginx", old) as site:
        for path in ("/element/2.php", "/symbol/He/", "/balloons.html"):
            assert "weather balloons" in site.follow(path).text


@slow
def test_staging_is_out_of_search(elements):
    follow("docs/how-to/staging.md")
    assert "noindex" in Path("stage/noble-gases/index.html").read_text()


@slow
def test_search_figures_come_from_an_export_the_api_and_logs(elements):
    neon = f"{BASE_URL}/noble-gases/neon/"
    pages = f"Top pages,{search_files.MEASURES}\n{neon},5,50,10%,2\n"
    search_files.zipped("export.zip", {"Pages.csv": pages})
    Path("access.log").write_text(search_files.log_line("/noble-gases/neon/", time.time() - 60))
    with SearchConsoleServer("sc-domain:elements.example") as google:
        google.fill({neon: (3, 40, 7.5)}, days=30)
        os.environ[KEY_VARIABLE] = json.dumps(google.key)
        endpoint = f'{KEY_VARIABLE}, endpoint: "{google.origin}"}}'
        follow("docs/how-to/search.md", {f"{KEY_VARIABLE}}}": endpoint, "/var/log/nginx/": ""})
    (page,) = command(None, "pages", "list", "--search", neon, "--json").site["pages"]
    assert page["search"]["clicks"] == 3 * 28 and page["search"]["last_crawled"]


@slow
def test_dagster_starts_on_the_tutorials_project(elements):
    follow("docs/how-to/dagster.md")
    assert status()["needs"] == []


@slow
def test_a_dg_project_checks_and_publishes_a_site(elements, tmp_path):
    shutil.rmtree(".seo-pipeline")
    shutil.rmtree("public")
    write_dg_project(tmp_path)
    os.chdir(tmp_path)
    follow("docs/how-to/own-dagster.md")
    assert f"{BASE_URL}/noble-gases/neon/" in crawl.sitemap_entries(elements / "public", BASE_URL)


@slow
def test_a_project_moves_to_postgresql_and_starts_workers(elements, postgres, redis):
    del os.environ["SEO_PIPELINE_BROKER_URL"]
    follow(
        "docs/how-to/scale-out.md",
        {
            "postgresql://seo:PASSWORD@db/seo": postgres.create_database(),
            "redis://:PASSWORD@redis:6379/0": redis.url,
        },
    )
    assert status()["published"] == 13


@slow
def test_a_site_recovers_from_each_mishap(elements):
    follow("docs/how-to/recover.md")
    assert crawl.problems(elements / "public", BASE_URL) == []
    assert "weather balloons" in Path("public/noble-gases/helium/index.html").read_text()


@slow
def test_a_paused_project_of_the_first_release_is_upgraded():
    shutil.unpack_archive(store_paused.FOLDER / "sqlite.tar.xz")
    Path("templates/shop.html").write_text(store_paused.SHOP_TEMPLATE)
    with ModelServer() as server:
        settings = Path("site.yaml")
        settings.write_text(re.sub(r"http://127\.0\.0\.1:\S+", server.url, settings.read_text()))
        follow("docs/how-to/upgrade.md", {"seo-pipeline resume": "seo-pipeline resume --ramp 0s"})
    assert (status()["mode"], server.calls) == ("active", [])


@slow
def test_a_check_of_ones_own_reports_on_live_pages(elements):
    follow("docs/how-to/extend.md")
    assert status()["numbers"]["findings_by_check"]["tone"] == 1

"""Makes the docs' screenshots of the console, from a copy of the example site.

python -m benchmarks.screenshots [--out docs/images] [--width 1280] [--whole]
"""

import argparse
import csv
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from playwright.sync_api import Page, sync_playwright

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.variables import DATABASE_VARIABLE
from seo_pipeline.console import app, http_server
from seo_pipeline.domain import ports
from seo_pipeline.operations import run_log
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support.clock import ManualClock
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SHOWN = "airport/EGLL"
DAYS = [("GB", "IE"), ("FR", "BE"), ("DE", "NL"), ("ES", "PT"), ("IT", "CH"), ("NO", "DK")]
"""These countries are added on each of the site's days, so that it has a history."""
INVENTED = {
    "London Heathrow Airport": "It opened in 1929 and is served by the Piccadilly Express.",
    "Dublin Airport": "It handles 31 million passengers a year.",
    "Oslo Airport, Gardermoen": "Its terminal was designed by Henrik Larsen.",
    "Zürich Airport": "It has 64 gates.",
}
PROMPT = """Introduce this airport to a traveller, from these facts alone.
name: {{ row.name }}
town: {{ row.municipality }}
country: {{ row.country_in_sentence }}
elevation in feet: {{ row.elevation_ft }}
"""


def reply(prompt: str, _number: int) -> str:
    facts = dict(re.findall(r"^(\w+): (.*)$", prompt, re.MULTILINE))
    name = facts["name"]
    return f"{name} is a way into {facts['country']} by air. {INVENTED.get(name, '')}".strip()


def add_model(site: Path, server: ModelServer) -> None:
    config = yaml.safe_load((site / "site.yaml").read_text())
    writer = {"provider": "openai", "model": "writer", "base_url": server.url}
    prices = {"price_per_million_tokens": {"input": 30, "output": 150}, "max_spend_per_day": 2}
    config["models"] = {"writer": writer | prices}
    airport = config["page_types"]["airport"]
    airport["sections"] = {"intro": {"model": "writer", "prompt": "templates/intro.txt"}}
    airport["checks"]["ungrounded_claims"] = "review"
    config["publishing"] = {"change_guard": {"changed": None}}
    (site / "site.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    (site / "templates/intro.txt").write_text(PROMPT)
    template = site / "templates/airport.html"
    template.write_text(template.read_text().replace("</h1>", "</h1>\n{{ sections.intro }}", 1))


def build(site: Path) -> int:
    """Publish a few countries a day up to today, and return the id of the page to show."""
    ignored = shutil.ignore_patterns(".*", "public")
    shutil.copytree(example_directory(), site, ignore=ignored)
    with (site / "airports.csv").open(newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    clock, countries = ManualClock(), set()
    clock.advance(-86400 * 4 * len(DAYS))
    with ModelServer() as server:
        server.script = reply
        add_model(site, server)
        with closing(Driver(site, clock=clock)) as driver:
            for added in DAYS:
                clock.advance(86400 * 4)
                countries.update(added)
                with (site / "airports.csv").open("w", newline="", encoding="utf-8") as table:
                    writer = csv.DictWriter(table, list(rows[0]))
                    writer.writeheader()
                    writer.writerows(row for row in rows if row["iso_country"] in countries)
                with run_log.recording_step(driver.worker()):
                    driver.run()
            audit(driver.worker())
            return int(driver.page(SHOWN).id)


@contextmanager
def console(site: Path) -> Iterator[str]:
    with open_workspace(site) as workspace, ports.listen(ports.LOOPBACK, 0) as listener:
        server = http_server.server_of(app.build(workspace, "Ada"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield http_server.url_of(listener)
        finally:
            server.should_exit = True
            thread.join()


def mend_the_claim(tab: Page) -> None:
    mended = "London Heathrow Airport serves London, and lies 83 feet above the sea."
    tab.keyboard.press("e")
    tab.locator("#edit textarea[name*=intro]").fill(mended)
    tab.frame_locator("#edit iframe").get_by_text(mended).wait_for()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=IMAGES)
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--whole", action="store_true", help="Also what is below the fold.")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        parser.error("chromium is not on PATH")
    if os.environ.get(DATABASE_VARIABLE):
        parser.error(f"unset {DATABASE_VARIABLE}, or the copy would be written to that ledger")
    with TemporaryDirectory() as folder:
        page_id = build(site := Path(folder) / "site")
        screens = {"overview": "", "queue": "review", "review": f"review/{page_id}"}
        screens |= {"editor": screens["review"], "search": "pages?q=london"}
        with console(site) as url, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            tab = browser.new_page(viewport={"width": options.width, "height": 860})
            for name, path in screens.items():
                tab.goto(f"{url.rstrip('/')}/sites/airports/{path}")
                if name == "editor":
                    mend_the_claim(tab)
                tab.screenshot(
                    path=(file := options.out / f"console-{name}.png"), full_page=options.whole
                )
                print(file)


if __name__ == "__main__":
    main()

"""Pictures of the console, on a site with a history and a stand-in model that invents facts."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import yaml

from manual.pictures import example
from seo_pipeline.console import app, http_server
from seo_pipeline.domain import ports
from seo_pipeline.operations import run_log
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support import chromium
from seo_pipeline_tests.support.clock import ManualClock
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer

WIDTH = 1140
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


def _reply(prompt: str, _number: int) -> str:
    facts = dict(re.findall(r"^(\w+): (.*)$", prompt, re.MULTILINE))
    name = facts["name"]
    return f"{name} is a way into {facts['country']} by air. {INVENTED.get(name, '')}".strip()


def _add_model(site: Path, server: ModelServer) -> None:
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


def _build(site: Path) -> int:
    """Publish a few countries a day up to today, and return the id of the page to show."""
    clock, countries = ManualClock(), set[str]()
    clock.advance(-86400 * 4 * len(DAYS))
    with ModelServer() as server:
        server.script = _reply
        _add_model(site, server)
        with closing(Driver(site, clock=clock)) as driver:
            for added in DAYS:
                clock.advance(86400 * 4)
                countries.update(added)
                example.write_table(site, example.airports_in(countries))
                with run_log.recording_step(driver.worker()):
                    driver.run()
            audit(driver.worker())
            return int(driver.page(f"airport/{example.HEATHROW}").id)


@contextmanager
def _served(site: Path) -> Iterator[str]:
    with open_workspace(site) as workspace, ports.listen(ports.LOOPBACK, 0) as listener:
        server = http_server.server_of(app.build(workspace, "Reviewer"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield http_server.url_of(listener)
        finally:
            server.should_exit = True
            thread.join()


def pictures(site: Path) -> dict[str, bytes]:
    page_id = _build(site)
    with _served(site) as url, chromium.launched() as browser:
        tab = browser.new_page(base_url=url, viewport={"width": WIDTH, "height": 860})
        tab.goto(f"/sites/airports/review/{page_id}")
        review = tab.screenshot()
        tab.goto("/sites/airports/")
        last_card = tab.locator("section", has_text="Page types").last.bounding_box()
        height = round(last_card["y"] + last_card["height"]) + 12
        tab.set_viewport_size({"width": WIDTH, "height": height})
        return {"review": review, "overview": tab.screenshot()}

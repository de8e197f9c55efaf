"""Pictures of Dagster's UI, as `up` serves it after its sensors have built and changed a site."""

from base64 import b64encode
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import FloatRect, Locator, Page

from manual.pictures import example
from seo_pipeline_tests.support import chromium
from seo_pipeline_tests.support.stack import PATIENCE, Stack

COUNTRIES = ["CR", "EC", "FJ", "GB", "GH", "IE", "JM", "KE", "LK", "NP", "SB", "UY"]
BACKFILLED = [f"airport/{continent}" for continent in ("AF", "AS", "EU", "NA", "OC", "SA")]
STAGES = [["airports", name] for name in ("draft", "validated", "published", "sitemap")]
REDO = {"resources": {"seo_selection": {"config": {"redo": "publish"}}}}
ASSETS_IN_A_ROW = 3
MARGIN = 24


def pictures(site: Path) -> dict[str, bytes]:
    rows = example.airports_in(COUNTRIES)
    example.write_table(site, rows)
    with (site / "site.yaml").open("a", encoding="utf-8") as config:
        config.write("\ndeploy: {max_wait: 10s, min_interval: 10s}\n")
    with closing(Stack(SimpleNamespace(directory=site))) as stack:
        stack.start()
        _wait_for_deploys(stack, 1)
        backfill = stack.backfill(BACKFILLED, REDO, assets=STAGES)
        stack.finish_backfill(backfill)
        next(row for row in rows if row["ident"] == example.HEATHROW)["elevation_ft"] = "84"
        example.write_table(site, rows)
        _wait_for_deploys(stack, 2)
        stack.finish(stack.launch("airports_audit", {}))
        if failed := [run.job_name for run in stack.runs() if run.is_failure]:
            raise SystemExit(f"these runs failed: {', '.join(failed)}\n{stack.log.read_text()}")
        with chromium.launched() as browser:
            tab = browser.new_page(base_url=stack.url, reduced_motion="reduce")
            tab.set_default_timeout(PATIENCE * 1000)
            return {"graph": _graph(tab), "trace": _trace(tab), "backfill": _ended(tab, backfill)}


def _wait_for_deploys(stack: Stack, count: int) -> None:
    stack.wait("a deploy", lambda: len(stack.runs("airports_deploy")) >= count and stack.is_idle())


def _graph(tab: Page) -> bytes:
    """The assets form one chain, too long to read across a page, so it is wrapped like text."""
    tab.set_viewport_size({"width": 3720, "height": 600})  # at which Dagster draws it full size
    tab.goto("/asset-groups")
    nodes = tab.locator("foreignObject")
    nodes.get_by_text("Passed").first.wait_for()
    nodes.get_by_text("Loading").first.wait_for(state="hidden")
    boxes = sorted(map(_box, nodes.all()), key=lambda box: box["x"])
    step = boxes[1]["x"] - boxes[0]["x"]
    gap = step - boxes[0]["width"]
    strips = []
    for start in range(0, len(boxes), ASSETS_IN_A_ROW):
        first, *_ = row = boxes[start : start + ASSETS_IN_A_ROW]
        clip = first | {"x": first["x"] - gap / 2, "width": step * len(row)}
        strips.append(b64encode(tab.screenshot(clip=clip)).decode())
    images = "".join(f'<img src="data:image/png;base64,{strip}">' for strip in strips)
    tab.goto("about:blank")
    tab.set_content(f"<style>img {{display: block}} body {{float: left}}</style>{images}")
    return tab.locator("body").screenshot()


def _trace(tab: Page) -> bytes:
    """It ends before the links to the console, whose port differs each time."""
    tab.set_viewport_size({"width": 1800, "height": 860})
    tab.goto("/assets/airports/published?view=partitions&partition=airport/EU")
    table = tab.locator("table table", has_text=f"airport/{example.HEATHROW}")
    table.get_by_text("elevation_ft").wait_for()
    revision = table.get_by_text("revision", exact=True)
    for _ in range(5):  # the table moves left as the window narrows
        box = _box(revision)
        tab.set_viewport_size({"width": round(box["x"] + box["width"]) + MARGIN, "height": 860})
    left = _box(tab.get_by_text("Latest materialization"))["x"] - MARGIN + 1
    top = _box(tab.get_by_text("Materialized", exact=True))["y"] - MARGIN
    return _crop(tab, left, top, _bottom(table) + 9)


def _ended(tab: Page, backfill: str) -> bytes:
    tab.set_viewport_size({"width": 1240, "height": 860})
    tab.goto(f"/runs/b/{backfill}")
    last_bar = tab.get_by_text("100% completed").nth(len(STAGES) - 1)
    left = _box(tab.get_by_role("tab", name="Overview"))["x"] - MARGIN
    return _crop(tab, left, 0, _bottom(last_bar) + MARGIN)


def _crop(tab: Page, left: float, top: float, bottom: float) -> bytes:
    width = tab.evaluate("innerWidth") - left
    return tab.screenshot(clip={"x": left, "y": top, "width": width, "height": bottom - top})


def _box(element: Locator) -> FloatRect:
    box = element.bounding_box()
    assert box, f"{element} is not shown"
    return box


def _bottom(element: Locator) -> float:
    box = _box(element)
    return box["y"] + box["height"]

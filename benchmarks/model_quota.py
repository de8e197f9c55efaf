"""How much of a model's quota drafting uses, and how often it is throttled.

Run it from the checkout: `python -m benchmarks.model_quota [SCENARIO ...]`. The server is its own
process, enforces its quota second by second and answers in 0.2 to 2 s. The peer is a pool of 64
threads on the OpenAI SDK's own retries, which notes each reply in a file as it arrives.

Quota used runs from the first call to the last. The server starts with a second's allowance in
hand, so it can slightly pass 100%. The exit code is 1 if the product leaves a page unfinished, or
repeats a call that was not in flight at a kill.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import httpx2
import sqlalchemy as sa
import yaml

from seo_pipeline.config.bundled import default_dagster_yaml
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import WINDOWS, count_tokens, default_reply

CHECKOUT = Path(__file__).parent.parent
THREADS = 64
MAX_TOKENS = 300
FOLLOW_UP = "Go on from this:"
# A reply that is this fresh when its process dies is still on its way to storage.
STORING_SECONDS = 0.25

Call = dict[str, Any]


@dataclass(frozen=True)
class Scenario:
    rpm: int = 1200
    tpm: int = 6_000_000
    processes: int = 1
    overstated: int = 1
    headers: bool = True
    kill: bool = False
    chain: int = 1
    """Each page has this many sections, and each section's prompt prints the one before."""

    def share_of_a_minute(self, tokens: list[int]) -> float:
        """What these calls take of whichever quota binds."""
        return max(len(tokens) / self.rpm, sum(tokens) / self.tpm)


SCENARIOS = {
    "requests": Scenario(),
    "requests-4": Scenario(processes=4),
    "tokens": Scenario(rpm=6000, tpm=240_000),
    "tokens-4": Scenario(rpm=6000, tpm=240_000, processes=4),
    "chained": Scenario(chain=2),
    "chained-4": Scenario(chain=2, processes=4),
    "chained-tokens": Scenario(rpm=6000, tpm=240_000, chain=3),
    "twice": Scenario(overstated=2),
    "twice-no-headers": Scenario(overstated=2, headers=False),
    "kill": Scenario(kill=True),
}


@dataclass(frozen=True)
class Result:
    pages: int
    unfinished: int
    seconds: float
    used: float
    throttled: float
    repeated: int
    in_flight_at_kill: int
    repeated_needlessly: int


def prompts_for(scenario: Scenario, seconds: float) -> list[str]:
    """Enough to fill the quota for that long. One in ten is several times the size of the rest."""
    chance = random.Random(0)
    prompts: list[str] = []
    tokens: list[int] = []
    while scenario.share_of_a_minute(tokens) * 60 < seconds:
        facts = chance.randint(60, 120) if chance.random() < 0.1 else chance.randint(3, 20)
        prompt = f"Describe town {len(prompts)}." + " It has a weekly market." * facts
        prompts.append(prompt)
        for _ in range(scenario.chain):
            reply = default_reply(prompt, MAX_TOKENS)
            tokens.append(count_tokens(prompt) + count_tokens(reply))
            prompt = f"{FOLLOW_UP} {reply}"
    return prompts


def write_project(directory: Path, scenario: Scenario, url: str, prompts: list[str]) -> None:
    templates = ["{{ row.prompt }}"]
    templates += [f"{FOLLOW_UP} {{{{ sections.part{n} }}}}" for n in range(scenario.chain - 1)]
    sections = {}
    for n, template in enumerate(templates):
        (directory / f"{n}.txt").write_text(template)
        sections[f"part{n}"] = {"model": "writer", "prompt": f"{n}.txt", "max_tokens": MAX_TOKENS}
    town = {
        "source": "towns.csv",
        "key": "id",
        "url": "/town-{{ row.id }}/",
        "title": "Town {{ row.id }}",
        "description": "Facts about town {{ row.id }}.",
        "template": "town.html",
        "sections": sections,
    }
    limits = {
        "requests_per_minute": scenario.rpm * scenario.overstated,
        "tokens_per_minute": scenario.tpm * scenario.overstated,
        "concurrent_requests": THREADS,
        "reserve": 0,
    }
    site = {
        "name": "towns",
        "base_url": "https://towns.example",
        "page_types": {"town": town},
        "models": {
            "writer": {"provider": "openai", "model": "m", "base_url": url, "limits": limits}
        },
    }
    if scenario.kill:
        site["queue"] = {"lease": "5s"}
    dagster = yaml.safe_load(default_dagster_yaml().read_text())
    for cap in dagster["concurrency"]["runs"]["tag_concurrency_limits"]:
        if cap.get("value") == "draft":
            cap["limit"] = 4
    (directory / "dagster.yaml").write_text(yaml.safe_dump(dagster))
    (directory / "site.yaml").write_text(yaml.safe_dump(site))
    (directory / "town.html").write_text(
        "<h1>Town {{ row.id }}</h1>\n{{ sections.values() | join }}\n"
    )
    with (directory / "towns.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("id", "prompt"), *enumerate(prompts)])


def work_as_product(directory: Path) -> None:
    with closing(Driver(directory)) as driver:
        driver.stage(Stage.DRAFT)


def work_as_peer(directory: Path) -> None:
    import openai

    url = yaml.safe_load((directory / "site.yaml").read_text())["models"]["writer"]["base_url"]
    client = openai.OpenAI(base_url=url, api_key="none")

    def ask(row: dict[str, str]) -> None:
        try:
            reply = client.chat.completions.create(
                model="m",
                messages=[{"role": "user", "content": row["prompt"]}],
                max_tokens=MAX_TOKENS,
            )
        except openai.APIError:
            return
        with (directory / "replies.jsonl").open("a") as replies:
            replies.write(json.dumps([row["id"], reply.choices[0].message.content]) + "\n")

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(ask, left_by_peer(directory)))


def left_by_peer(directory: Path) -> list[dict[str, str]]:
    replies = directory / "replies.jsonl"
    replies.touch()
    done = {json.loads(line)[0] for line in replies.read_text().splitlines()}
    with (directory / "towns.csv").open(newline="") as table:
        return [row for row in csv.DictReader(table) if row["id"] not in done]


def count_unfinished(who: str, directory: Path) -> int:
    if who == "peer":
        return len(left_by_peer(directory))
    with closing(Driver(directory)) as driver, driver.read() as tx:
        jobs = schema.jobs
        return len(tx.scalars(sa.select(jobs.c.id).where(jobs.c.stage == Stage.DRAFT)))


@contextmanager
def started(module: str, *args: object) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-m", module, *map(str, args)]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(scenario: Scenario, window: str) -> Iterator[str]:
    args = ["--rpm", scenario.rpm, "--tpm", scenario.tpm, "--latency", 0.2, 2, "--window", window]
    args += [] if scenario.headers else ["--no-headers"]
    with started("seo_pipeline_tests.support.model_server", *args) as server:
        assert server.stdout
        yield server.stdout.readline().strip()


def calls_at(url: str) -> list[Call]:
    calls: list[Call] = httpx2.get(url.removesuffix("/v1") + "/calls", trust_env=False).json()
    return calls


def run(who: str, scenario: Scenario, seconds: float, window: str) -> Result:
    prompts = prompts_for(scenario, seconds)
    with tempfile.TemporaryDirectory() as name, serving(scenario, window) as url:
        directory = Path(name)
        write_project(directory, scenario, url, prompts)
        if who == "product":
            with closing(Driver(directory)) as driver:
                driver.plan()
        worker = "benchmarks.model_quota", "--work", who, directory
        killed_at = None
        if scenario.kill:
            with started(*worker) as doomed:
                while doomed.poll() is None and not calls_at(url):
                    time.sleep(0.2)
                time.sleep(seconds / 4 if who == "product" else 1)  # the peer gives up early
                if doomed.poll() is not None:
                    sys.exit(f"the {who} ended before it could be killed")
                killed_at = time.time()
        resumed_at = time.time()
        with ExitStack() as stack:
            workers = [stack.enter_context(started(*worker)) for _ in range(scenario.processes)]
            for process in workers:
                process.communicate(timeout=seconds * 10 + 60)
                if process.returncode:
                    sys.exit(f"a {who} process ended with code {process.returncode}")
        calls, unfinished = calls_at(url), count_unfinished(who, directory)

    paid = [call for call in calls if call["status"] == 200]
    if len(paid) < 2:
        sys.exit(f"the {who} bought {len(paid)} replies: there is nothing to measure")
    span = calls[-1]["time"] - calls[0]["time"]
    bought = Counter(call["prompt"] for call in paid)
    repeats = bought - Counter(set(bought))
    in_flight = Counter(
        call["prompt"]
        for call in paid
        if killed_at
        and call["time"] < resumed_at
        and (call["answered"] or resumed_at) > killed_at - STORING_SECONDS
    )
    return Result(
        pages=len(prompts),
        unfinished=unfinished,
        seconds=span,
        # The last call's share of the quota lies after the span.
        used=scenario.share_of_a_minute([call["tokens"] for call in paid[:-1]]) * 60 / span,
        throttled=sum(call["status"] == 429 for call in calls) / len(calls),
        repeated=repeats.total(),
        in_flight_at_kill=in_flight.total(),
        repeated_needlessly=(repeats - in_flight).total(),
    )


def print_row(*cells: object) -> None:
    widths = 16, 7, 5, 7, 10, 9, 12, 8, 17
    padded = (f"{cell!s:{width}}" for cell, width in zip(cells, widths, strict=True))
    print("|", " | ".join(padded), "|", flush=True)


def compare(names: list[str], sides: list[str], seconds: float, window: str) -> bool:
    """Print the table as it fills. Returns whether the product lost and wasted nothing."""
    columns = "scenario", "who", "pages", "seconds", "quota used", "throttled", "failed pages"
    print_row(*columns, "repeated", "in flight at kill")
    print_row(*["---"] * 9)
    results: dict[tuple[str, Scenario], Result] = {}
    is_sound = True
    for name in names:
        for who in sides:
            scenario = SCENARIOS[name]
            if who == "peer" and scenario.chain > 1:
                continue
            if who == "peer":
                # It is one process, chains nothing, and reads neither limits nor quota headers.
                scenario = replace(scenario, processes=1, overstated=1, headers=True)
            if (who, scenario) not in results:
                results[who, scenario] = run(who, scenario, seconds, window)
            result = results[who, scenario]
            is_sound &= who == "peer" or not (result.unfinished or result.repeated_needlessly)
            print_row(
                name,
                who,
                result.pages,
                f"{result.seconds:.1f}",
                f"{result.used:.1%}",
                f"{result.throttled:.1%}",
                result.unfinished,
                result.repeated,
                result.in_flight_at_kill if scenario.kill else "",
            )
    return is_sound


def main() -> None:
    workers = {"product": work_as_product, "peer": work_as_peer}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"default: {', '.join(SCENARIOS)}")
    parser.add_argument("--only", choices=workers)
    parser.add_argument("--seconds", type=float, default=30, help="each scenario's length at best")
    parser.add_argument("--window", choices=WINDOWS, default="bucket")
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        who, directory = options.work
        return workers[who](Path(directory))
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario {min(unknown)!r}; choose from {', '.join(SCENARIOS)}")
    sides = [options.only] if options.only else list(workers)
    if not compare(options.scenarios or list(SCENARIOS), sides, options.seconds, options.window):
        sys.exit(1)


if __name__ == "__main__":
    main()

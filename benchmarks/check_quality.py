"""Precision, recall and cost of the checks, on the example's pages with faults planted in them.

    python benchmarks/check_quality.py [--pages 3210] [--faults 60] [--seed 1]
    python benchmarks/check_quality.py --cost 70000

Pages go through the real plan, draft and validate stages. Model text is made from each row by
sentence patterns and put in the drafts, so no model is called.

Each airport page gets such a section, and the checks run with the example's settings. Then:

1. One fault is planted in each of `--faults` pages for each of ten checks. Recall is the share of
   those that get that check's finding, and every finding on another page is a false one. None is
   planted for `bad_url`, `rich_results`, `ungrounded_claims` or `untranslated`.
2. Half of 1,200 pages become copies with up to eight words changed, and every pair is compared
   exactly, to count the twins that the index misses.

The faults and phrases are synthetic, and were written with the checks in view, so recall is far
above that on real text. `claim_quality.py` reads real models' text.

`--cost` gives processor time for each page instead: `examine` reads and checks it, `Probe` is the
twin index, and `broken_paths` is its links.
"""

import argparse
import csv
import json
import random
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.project import load_project
from seo_pipeline.content.checks.words import shingles_of, shown_html, text_of, words_of
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.plan.planner import plan
from seo_pipeline.stages.runner import run_stage
from seo_pipeline.stages.validate import validator
from seo_pipeline.stages.worker import Worker

SIMILARITY = 0.9
KINDS = (
    "thin_content", "near_duplicate", "duplicate_title", "duplicate_description", "title_length",
    "description_length", "broken_link", "ungrounded_numbers", "model_refusal", "model_chatter",
)  # fmt: skip
REFUSALS = (
    "I'm sorry, but I can't help with that request.",
    "I cannot provide a description of {name} from these facts.",
    "Unfortunately, I don't have enough information about {name}.",
    "I am unable to write about this airport.",
    "I apologize, but I won't be able to complete this.",
    "Could you please provide more details about {name}?",
)
CHATTER = (
    "Sure! {text}",
    "Here is a short introduction for {name}:\n\n{text}",
    "Certainly, here's the paragraph. {text}",
    "{text}\n\nLet me know if you would like any changes.",
    "{text} I hope this helps!",
    "As an AI language model, I have never flown. {text}",
    "{text}\n\nWould you like me to make it shorter?",
)


def good_text(row, chance):
    """True statements, with numbers written as a model would: grouped, rounded and listed."""
    sentences = [f"{row['name']} serves travellers in {row['country_name']}."]
    if feet := int(row["longest_runway_ft"] or 0):
        forms = [f"{feet:,}", str(feet), f"about {round(feet, -2):,}", f"over {feet // 100}00"]
        sentences.append(f"Its longest runway is {chance.choice(forms)} ft long.")
    if row["elevation_ft"]:
        sentences.append(f"It stands at {int(row['elevation_ft']):,} feet.")
    latitude = abs(float(row["latitude_deg"]))
    sentences.append(f"The latitude is {latitude:.{chance.randint(0, 4)}f}°.")
    if chance.random() < 0.3:
        return "\n".join(f"{place}. {one}" for place, one in enumerate(sentences, 1))
    return " ".join(sentences)


def plant(kind, page, original, row, chance):
    """Give `page`, a revision's fields, one fault. `original` is a good page that comes earlier."""
    text, name = page["sections"]["intro"], row["name"]
    if kind == "thin_content":
        page["body"] = f"<h1>{name}</h1><h2>Runways</h2><p>The data lists no runway details for"
    elif kind == "near_duplicate":
        page["body"] = original["body"].replace("</h1>", chance.choice(["</h1>", " Old</h1>"]))
    elif kind.startswith("duplicate_"):
        field = kind.removeprefix("duplicate_")
        page[field] = chance.choice([str, str.upper])(original[field])
    elif kind.endswith("_length"):
        field = kind.removesuffix("_length")
        page[field] = chance.choice([row["ident"], page[field] * 5])
    elif kind == "broken_link":
        origin = chance.choice(["", "https://airports.example"])
        page["body"] += f'<p><a href="{origin}/hotels/{row["ident"]}/">Hotels</a></p>'
    elif kind == "ungrounded_numbers":
        claim = chance.choice(
            [
                f"It opened in {chance.randint(1920, 2015)}.",
                f"It handles {chance.randint(11, 99) / 10} million passengers.",
                f"It sees {chance.randint(20_000, 900_000):,} flights a year.",
                f"The city is {chance.randint(8, 90)} km away.",
            ]
        )
        page["sections"]["intro"] = f"{text} {claim}"
    else:
        phrases = REFUSALS if kind == "model_refusal" else CHATTER
        page["sections"]["intro"] = chance.choice(phrases).format(name=name, text=text)


def example_rows():
    with (example_directory() / "airports.csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


@contextmanager
def drafted(rows):
    """A worker for a copy of the example with these rows, drafted and not yet validated."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("static", "templates"):
            shutil.copytree(example_directory() / part, folder / part)
        shutil.copy(example_directory() / "site.yaml", folder)
        with (folder / "airports.csv").open("w", encoding="utf-8", newline="") as table:
            writer = csv.DictWriter(table, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        project = load_project(folder)
        ledger = Ledger.open(project)
        try:
            worker = Worker(ledger, project, project.select(None)[0])
            plan(worker)
            run_stage(worker, Stage.DRAFT, Scope())
            yield worker
        finally:
            ledger.close()


def airport_pages(worker):
    """(revision id, key, the revision's fields), in the order they were drafted."""
    pages, stored = schema.pages, schema.revisions
    query = sa.select(stored.c.id, pages.c.key).where(
        pages.c.id == stored.c.page_id, pages.c.type == "airport"
    )
    with worker.read() as tx:
        keys = dict(tx.rows(query.order_by(stored.c.id)))
        loaded = revisions.load(tx, keys)
    return [(n, key, json.loads(loaded[n].data)) for n, key in keys.items()]


def validated(worker, pages):
    """Put these contents in the place of the drafts. Returns each revision's findings' checks."""
    rows = [(json.dumps(page).encode(), revision_id) for revision_id, _, page in pages]
    with worker.write() as tx:
        plain = [(content, None, revision_id) for content, revision_id in rows]
        tx.update(schema.revisions, ["content", "dictionary_id"], ["id"], plain)
    run_stage(worker, Stage.VALIDATE, Scope())
    found = defaultdict(set)
    with worker.read() as tx:
        for one in tx.rows(sa.select(schema.findings)):
            found[one.revision_id].add(one.check)
    return found


def planted_faults(size, faults, seed):
    """Faults caught and false findings by check, and how many good pages are flagged."""
    chance = random.Random(seed)
    rows = {row["ident"]: row for row in chance.sample(example_rows(), size)}
    with drafted(list(rows.values())) as worker:
        pages = airport_pages(worker)
        for _, key, page in pages:
            page["sections"] = {"intro": good_text(rows[key], chance)}
        half = len(pages) // 2
        victims = chance.sample(pages[half:], faults * len(KINDS))
        originals = chance.sample(pages[:half], len(victims))
        truth = {}
        for place, (revision_id, key, page) in enumerate(victims):
            truth[revision_id] = KINDS[place % len(KINDS)]
            plant(truth[revision_id], page, originals[place][2], rows[key], chance)
        found = validated(worker, pages)
    good = [revision_id for revision_id, _, _ in pages if revision_id not in truth]
    return {
        "caught": Counter(kind for one, kind in truth.items() if kind in found[one]),
        "false": Counter(check for one in good for check in found[one]),
        "good": len(good),
        "flagged": sum(bool(found[one]) for one in good),
    }


def against_exact_jaccard(size, seed):
    """Half the pages become copies with up to 8 words changed; every pair is compared exactly."""
    chance = random.Random(seed)
    with drafted(chance.sample(example_rows(), size)) as worker:
        pages = airport_pages(worker)
        half = len(pages) // 2
        for _, _, page in pages[half:]:
            words = text_of(chance.choice(pages[:half])[2]["body"]).replace("<", " ").split()
            for place in chance.sample(range(len(words)), chance.randint(0, 8)):
                words[place] = f"word{chance.randrange(10**6)}"
            page["body"] = f"<h1>{words[0]}</h1><p>{' '.join(words[1:])}</p>"
        found = validated(worker, pages)
    sets = [set(shingles_of(words_of(text_of(shown_html(page["body"]))))) for _, _, page in pages]
    # Of a pair, the page that comes later should be flagged.
    expected, has_twin = set(), set()
    for place, own in enumerate(sets):
        for earlier, other in enumerate(sets[:place]):
            if min(len(own), len(other)) >= SIMILARITY * max(len(own), len(other)):
                shared = len(own & other)
                if shared / (len(own) + len(other) - shared) >= SIMILARITY:
                    expected.add(place)
                    has_twin |= {place, earlier}
    flagged = {place for place, page in enumerate(pages) if "near_duplicate" in found[page[0]]}
    return {
        "twins": len(expected),
        "found": len(flagged & expected),
        "false": len(flagged - has_twin),
    }


def cost(size, seed):
    """Processor seconds for each page, in each part of validation that the checks add."""
    chance, examples, rows = random.Random(seed), example_rows(), []
    for number in range(size):
        row = dict(examples[number % len(examples)], ident=f"X{number}", iata_code=f"Y{number}")
        row["name"] += f" {number}"
        row["latitude_deg"], row["longitude_deg"] = chance.uniform(-80, 80), chance.uniform(0, 170)
        row["elevation_ft"] = chance.randrange(9000)
        rows.append(row)
    spent = Counter()

    def timed(name):
        function = getattr(validator, name)

        def run(*arguments):
            began = time.thread_time()
            result = function(*arguments)
            spent[name] += time.thread_time() - began
            return result

        return patch.object(validator, name, run)

    with drafted(rows) as worker, timed("examine"), timed("broken_paths"), timed("Probe"):
        began = time.thread_time()
        pages = run_stage(worker, Stage.VALIDATE, Scope())
        spent["the whole stage"] = time.thread_time() - began
    return {name: seconds / pages for name, seconds in spent.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pages", type=int, default=3210)
    parser.add_argument("--faults", type=int, default=60, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cost", type=int, metavar="PAGES", help="measure time instead")
    options = parser.parse_args()
    if options.cost:
        for name, seconds in cost(options.cost, options.seed).items():
            print(f"{name}: {seconds * 1000:.3f} ms a page")
        return
    result = planted_faults(options.pages, options.faults, options.seed)
    print("| Check | Caught | Good pages flagged | Recall | Precision |\n|---|---|---|---|---|")
    for kind in KINDS:
        caught, false = result["caught"][kind], result["false"][kind]
        shares = f"{caught / options.faults:.0%} | {caught / max(1, caught + false):.0%}"
        print(f"| `{kind}` | {caught} of {options.faults} | {false} | {shares} |")
    print(f"\n{result['flagged']} of {result['good']} good pages flagged")
    print("Against exact Jaccard:", against_exact_jaccard(min(options.pages, 1200), options.seed))


if __name__ == "__main__":
    main()

"""Recall, false alarms and cost of the numbers and claims checks, on texts that people labelled.

    python benchmarks/claim_quality.py LABELLED.jsonl[.gz]

Each line has `domain`, `name`, `facts` ("column: value; ..."), `text`, and `unsupported`: the
passages that were marked as wrong or not in the facts. A text with any is faulty.

The figures in the docs are of 400 texts that four models wrote from facts: half the Wikidata and
GSMArena records of Quintd-1 (Zdeněk Kasner and Ondřej Dušek, ACL 2024), labelled by people whom
they recruited. No judge is used.

Those texts were also used to tune the word lists, so expect less on others; only the threshold is
cross-validated, by record. Before the last tuning, the checks stopped 57% of the faulty texts in a
held-out third of the Wikidata records and 71% in the rest, and flagged 12% of the good in both.

An entailment model, `cross-encoder/nli-deberta-v3-small`, was tried on each Wikidata sentence
against its facts, at 0.5 s a text on one thread; this script does not run it. With 11% of good
texts flagged, the best of six settings stopped 54% of the faulty alone, and 75% with these checks.
That gain is two texts, so the product does not offer it.
"""

import argparse
import gzip
import json
import random
import re
import time
from collections import defaultdict
from pathlib import Path

from seo_pipeline.content.checks.claims import Evidence, doubts
from seo_pipeline.content.checks.claims.statements import THRESHOLD
from seo_pipeline.content.checks.numbers import numbers_in, ungrounded

THRESHOLDS = (1.5, 2, 2.5, 3, 3.5, 4, 5, 6)
FOLDS, SHUFFLES = 5, 20
MOST_FALSE_ALARMS = 0.12
INSTRUCTIONS = (
    "You write for a reference site, in a plain and friendly voice. Use only the facts below, and "
    "do not invent dates, awards or history. Write one short paragraph."
)


def one_cell(sample):
    row = {"name": sample["name"], "facts": sample["facts"]}
    return {"input": {"row": row}, "prompt": f"Describe {sample['name']}: {sample['facts']}"}


def columns(sample):
    cells = defaultdict(list, name=[sample["name"]])
    for part in re.split("; (?=[^;:]+:)", sample["facts"]):
        name, _, value = part.partition(": ")
        cells[name.lower().replace(" ", "_")].append(value)
    row = {name: ", ".join(values) or None for name, values in cells.items()}
    lines = [f"{name}: {value}" for name, value in row.items() if value]
    return {"input": {"row": row}, "prompt": "\n".join([INSTRUCTIONS, *lines])}


def by_numbers(sample, form=one_cell):
    return ungrounded(sample["text"], numbers_in(form(sample)))


def by_claims(sample, form=one_cell, threshold=THRESHOLD):
    return doubts(sample["text"], Evidence(form(sample)), "en", threshold=threshold)


def verdicts(samples, form=one_cell, threshold=THRESHOLD):
    return [bool(by_numbers(s, form) or by_claims(s, form, threshold)) for s in samples]


def rates(outcomes):
    """The shares of faulty and of good texts that were flagged, from (sample, flagged) pairs."""
    flagged = {True: [], False: []}
    for sample, is_flagged in outcomes:
        flagged[bool(sample["unsupported"])].append(is_flagged)
    return [sum(group) / max(1, len(group)) for group in flagged.values()]


def cross_validated(samples):
    """Choose the threshold on some records and apply it to the rest. The word lists stay fixed."""
    at = {t: list(zip(samples, verdicts(samples, threshold=t), strict=True)) for t in THRESHOLDS}
    records, outcomes = sorted({sample["name"] for sample in samples}), []
    for seed in range(SHUFFLES):
        random.Random(seed).shuffle(records)
        for fold in range(FOLDS):
            held = set(records[fold::FOLDS])
            tuned = {t: rates(pair for pair in at[t] if pair[0]["name"] not in held) for t in at}
            best = max(at, key=lambda t: (-max(tuned[t][1], MOST_FALSE_ALARMS), tuned[t][0], t))
            outcomes += [pair for pair in at[best] if pair[0]["name"] in held]
    return outcomes


def overlap(samples):
    """The share of marks in faulty texts that touch a label, and of labels that a mark touches."""
    marks_hit, labels_hit = [], []
    for sample in (sample for sample in samples if sample["unsupported"]):
        text = sample["text"]
        marks = [doubt[:2] for doubt in by_claims(sample)] + spans(text, by_numbers(sample))
        labels = spans(text, sample["unsupported"])
        marks_hit += [touches(mark, labels) for mark in marks]
        labels_hit += [touches(label, marks) for label in labels]
    return [sum(hits) / max(1, len(hits)) for hits in (marks_hit, labels_hit)]


def spans(text, passages):
    return [(at, at + len(words)) for words in passages if (at := text.find(words)) >= 0]


def touches(span, others):
    return any(span[0] < end and start < span[1] for start, end in others)


def milliseconds(samples):
    start = time.process_time()
    for sample in samples:
        by_claims(sample)
    return (time.process_time() - start) * 1000 / len(samples)


def report(domain, samples):
    by_claims(samples[0])  # loads ICU's names, once for a process
    cost = milliseconds(samples)
    faulty = sum(bool(sample["unsupported"]) for sample in samples)
    print(f"\n{domain}: {faulty} faulty and {len(samples) - faulty} good texts")
    print(f"  {'':<52}faulty stopped  good flagged")
    rows = {
        "numbers": [bool(by_numbers(sample)) for sample in samples],
        "numbers and claims, facts in one cell": verdicts(samples),
        "numbers and claims, columns and a longer prompt": verdicts(samples, columns),
    }
    outcomes = {name: zip(samples, flagged, strict=True) for name, flagged in rows.items()}
    outcomes["numbers and claims, threshold cross-validated"] = cross_validated(samples)
    for name, pairs in outcomes.items():
        print("  {:<52}{:>14.0%}{:>14.0%}".format(name, *rates(pairs)))
    print("  {:.0%} of marks touch a label, and {:.0%} of labels a mark".format(*overlap(samples)))
    print(f"  {cost:.2f} ms a section for claims, reading the facts included")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    path = parser.parse_args().labelled
    domains = defaultdict(list)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for sample in map(json.loads, lines):
            domains[sample["domain"]].append(sample)
    for domain, samples in domains.items():
        report(domain, samples)


if __name__ == "__main__":
    main()

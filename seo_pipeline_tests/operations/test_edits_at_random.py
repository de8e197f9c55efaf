"""Edits, decisions, regenerations, changed facts and runs, in a seeded random order.

Each fault of the model's has a number of its own, and each edit a word of its own, so the test
can follow both without the product's help. EDIT_SEEDS="FIRST END" gives other seeds.
"""

import json
import os
import random
import re
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.history import events
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.operations import review
from seo_pipeline.operations.stale_sections import refresh
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.written_site import FAQ, towns, with_model, with_section

SEEDS = range(*map(int, os.environ.get("EDIT_SEEDS", "6 9").split()))
INVENTED = re.compile(r"\b9\d{4}\b")
TEMPLATE = """<h1>{{ row.name }}</h1>
<p>{{ row.population }} people live here.</p>
{{ sections.intro }}
{% for item in sections.faq %}<h2>{{ item.question }}</h2>{{ item.answer }}{% endfor %}"""
STATUS_AFTER = {"publishes": "succeeded", "review": "ready_for_review", "fails": "failed"}


class Story:
    def __init__(self, project, driver, seed):
        self.project, self.driver, self.chance = project, driver, random.Random(seed)
        self.seed, self.asked, self.words = seed, Counter(), count()
        self.approved, self.saved, self.seen = set(), [], Counter()

    def reply(self, prompt, number):
        """It depends on the seed and the prompt alone, as calls arrive in any order."""
        self.asked[prompt] += 1
        chance = random.Random(f"{self.seed} {prompt} {self.asked[prompt]}")

        def text():
            size = chance.randrange(90001, 99999) if chance.random() < 0.4 else "some"
            return f"The town has {size} trees"

        if prompt.startswith("Ask"):
            items = [{"question": "Why?", "answer": text()} for _ in range(chance.randint(1, 2))]
            return json.dumps({"items": items})
        return json.dumps({"title": text()}) if prompt.startswith("Title") else text()

    def worker(self):
        worker = self.driver.worker()
        worker.by = "ada"
        return worker

    def shown(self):
        page = self.driver.page("town/1")
        with self.driver.read() as tx:
            return review.show(tx, page, self.worker())

    def run(self):
        self.driver.run()

    def change_a_fact(self):
        column = self.chance.choice(["population", "notes", "unseen"])
        self.project.rows[0][column] = self.chance.randint(1, 3)
        self.project.save()
        self.driver.plan()

    def let_sections_age(self):
        self.driver.pass_time(2 * 86400)
        refresh(self.worker())

    def regenerate(self):
        review.regenerate(self.worker(), {self.shown()["page_id"]: None})

    def approve(self):
        page = self.shown()
        if review.approve(self.worker(), {page["page_id"]: page["revision"]}).done:
            with self.driver.read() as tx:
                self.approved.update(revisions.hashes(tx, [page["revision"]]).values())

    def reject(self):
        review.reject(self.worker(), {self.shown()["page_id"]: None}, "no")

    def keep(self):
        self.save(review.Change(self.shown()["page_id"], {}, keeps_set_aside=True), [])

    def edit(self):
        page = self.shown()
        if not (page["revision"] != page["live_revision"] or page["status"] == "succeeded"):
            return  # the newest draft is not on screen yet
        if not page["content"] or page["has_placeholders"]:
            return
        texts = {name: page["content"][name] for name in ("title", "description", "body")}
        texts |= {f"sections.{part}": text for part, text in page["content"]["sections"].items()}
        names = self.chance.sample(["body", "title", *sorted(texts)], self.chance.randint(1, 3))
        words = {
            name: "word" + chr(97 + (n := next(self.words)) // 26) + chr(97 + n % 26)
            for name in names
        }
        fields = {}
        for name, word in words.items():
            text = INVENTED.sub("no", texts[name]) if self.chance.random() < 0.4 else texts[name]
            fields[name] = (
                text.replace("</h1>", f" {word}</h1>") if name == "body" else f"{text} {word}"
            )
        self.save(review.Change(page["page_id"], fields, job=page["job"]), words.values())

    def save(self, change, words):
        with suppress(InputError):  # a refusal saves nothing
            edited = review.save(self.worker(), change)
            assert edited.done
            self.saved += words
            if self.chance.random() < 0.5 and edited.outcome != "may_publish":
                self.run()
                assert self.shown()["status"] == STATUS_AFTER[edited.outcome]
                self.seen[edited.outcome] += 1

    def check(self):
        page, file = self.shown(), self.project.public / "region-1/town-1/index.html"
        with self.driver.read() as tx:
            live = publications.of(tx, [page["page_id"]]).get(page["page_id"])
            history = events.of_page(tx, page["page_id"])
        if file.exists() and INVENTED.search(file.read_text()):
            assert live.content_hash in self.approved
            self.seen["approved fault"] += 1
        content = page["content"] or {}
        visible = " ".join(content.get(name, "") for name in ("title", "description", "body"))
        recorded = [event.detail["texts"] for event in history if event.kind == "edit_set_aside"]
        if page["next_step"]:  # its draft will record what it sets aside
            recorded += [event.detail["texts"] for event in history if event.kind == "edited"]
        for word in self.saved:
            assert word in visible or word in json.dumps(recorded), word
            self.seen["edit shown" if word in visible else "edit set aside"] += 1


def tell(project, driver, seed, steps):
    story = Story(project, driver, seed)
    project.rows = [project.rows[0] | {"unseen": 0}]
    with ModelServer() as server:
        server.script = story.reply
        with_model(project, server)
        with_section(project, "intro", "Introduce {{ row.name }} {{ row.notes }}")
        with_section(project, "faq", "Ask about {{ row.population }}", fields=FAQ)
        with_section(project, "seo", "Title {{ sections.intro }}", fields={"title": "text"})
        project.write("templates/town.html", TEMPLATE)
        towns(project).update(label="{{ row.name }}", title="{{ sections.seo.title }}")
        towns(project).update(review="flagged", refresh_after="1d")
        project.save()
        driver.run()
        moves = [story.edit] * 5 + [story.run] * 4 + [story.approve, story.change_a_fact] * 2
        moves += [story.regenerate, story.keep, story.reject, story.let_sections_age]
        for _ in range(steps):
            story.chance.choice(moves)()
            story.check()
        story.run()
        story.check()
    return story.seen


@pytest.mark.slow
def test_a_story_that_meets_every_case(project, driver):
    cases = {"publishes", "review", "approved fault", "edit shown", "edit set aside"}
    assert tell(project, driver, 9, 30).keys() >= cases


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize("seed", SEEDS)
def test_no_held_text_goes_live_unapproved_and_no_edit_vanishes(project, driver, seed):
    tell(project, driver, seed, 40)

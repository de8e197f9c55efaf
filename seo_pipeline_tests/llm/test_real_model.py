"""A real model behind llama.cpp, over both protocols.

Opt in by naming a GGUF chat model in REAL_MODEL_FILE, with `llama-server` on PATH.
"""

import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.llm.protocol import Failed, Reply, Unusable
from seo_pipeline_tests.llm.conftest import strict
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.services import free_port

MODEL_FILE = Path(os.environ.get("REAL_MODEL_FILE", ""))
KEY = "real-model-test-key"
CAPITALS = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}

pytestmark = pytest.mark.skipif(
    not (MODEL_FILE.is_file() and shutil.which("llama-server")),
    reason="set REAL_MODEL_FILE to a GGUF file, and put llama-server on PATH",
)


@pytest.fixture(scope="module")
def llama_url(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("llama") / "log"
    command = ["llama-server", "-m", MODEL_FILE, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--offline", "--no-ui", "-c", "2048", "--threads", "1", "--api-key", KEY]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            while not is_ready(port):
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def is_ready(port):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


@pytest.fixture
def settings(monkeypatch):
    monkeypatch.setenv("REAL_MODEL_KEY", KEY)
    return {"api_key_env": "REAL_MODEL_KEY", "temperature": 0}


def test_the_provider_understands_a_real_server(llama_url, connect, settings):
    provider = connect(llama_url, **settings)
    whole = provider.complete("What is the capital of France? Answer in one sentence.", 200)
    assert isinstance(whole, Reply) and whole.flaw is None and "Paris" in whole.text
    assert whole.usage.input > 10 and 0 < whole.usage.output < 200

    cut = provider.complete("Write a long story about a lighthouse.", 5)
    assert (cut.flaw, cut.usage.output) == ("truncated", 5)

    beyond_context = provider.complete("word " * 5000, 5)
    assert isinstance(beyond_context, Failed) and not beyond_context.transient

    assert isinstance(connect(llama_url).complete("Hello", 5), Unusable)


def test_a_schema_is_enforced_beside_a_system_prompt(llama_url, connect, settings):
    provider, system = connect(llama_url, **settings), "You are a geographer. Be brief."
    schema = strict(capital={"type": "string"}, size={"type": "string", "enum": ["big", "small"]})
    for country in ("France", "Italy"):  # the first call is the one that meets the server
        reply = provider.complete(f"What is the capital of {country}?", 100, system, schema)
        fields = json.loads(reply.text)
        assert reply.flaw is None and list(fields) == ["capital", "size"]
        assert fields["capital"] and fields["size"] in ("big", "small")


@pytest.fixture
def countries(llama_url, protocol, settings, project):
    project.rows = [{"name": name} for name in CAPITALS]
    project.config["models"] = {
        "writer": {"provider": protocol, "model": "m", "base_url": llama_url, **settings}
    }
    sections = {
        "intro": {"model": "writer", "prompt": "intro.txt", "max_tokens": 200},
        "seo": {"model": "writer", "prompt": "seo.txt", "fields": {"title": "text"}},
    }
    project.config["page_types"] = {
        "country": {
            "source": "towns.csv",
            "key": "name",
            "url": "/{{ row.name | slug }}/",
            "label": "{{ row.name }}",
            "title": "{{ sections.seo.title }}",
            "description": "The capital of {{ row.name }}.",
            "template": "country.html",
            "sections": sections,
            "review": "none",
        }
    }
    project.write("intro.txt", "What is the capital of {{ row.name }}? Answer in one sentence.")
    project.write("seo.txt", "Write a short title for this: {{ sections.intro }}")
    project.write("country.html", "<h1>{{ row.name }}</h1><section>{{ sections.intro }}</section>")
    project.save()


def test_three_pages_get_their_sections_and_titles(countries, project, driver):
    driver.run()

    assert driver.statuses() == {"succeeded": 3}
    for name, capital in CAPITALS.items():
        page = LexborHTMLParser((project.public / name.lower() / "index.html").read_text())
        assert capital in page.css_first("main section").text()
        title = page.css_first("title").text()
        assert (name in title or capital in title) and "{" not in title


def test_a_trial_compares_two_prompts(countries, project):
    project.write("short.txt", "Say in three words that {{ row.name }} is a country.")
    result = command(
        project, "try", "country", "--rows", 1, "--prompt", "intro=short.txt", "--json"
    )
    current, short = (own["pages"][0] for own in json.loads(result.out)["prompts"])
    assert result.code == 0
    assert current["sections"]["intro"]["parts"] != short["sections"]["intro"]["parts"]
    # The row has only the country's name, so its capital is a claim with no support.
    capital = CAPITALS[current["page"].removeprefix("country/")]
    assert any(f"“{capital}”" in finding["message"] for finding in current["findings"])

"""What templates may use, found by publishing a site whose templates ask for each name."""

import re
from contextlib import closing

from jinja2 import nodes

from seo_pipeline.content.templates.sandbox import environment
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer

_LAYOUT = "seo-pipeline/layout.html"
_LINK = "url title label row"
_SITE = "name title base_url language vars prefix"
_PAGE = "type key url canonical label image image.alt row locale language_name"
_FIGURES = (
    "clicks impressions position clicks_before impressions_before position_before queries "
    "indexed last_crawled days_live"
)
_NAMES = {
    "page": {
        "": "row sections.intro",
        "site.": _SITE,
        "page.": _PAGE,
        "parent.": _LINK,
        "refs.country.": _LINK,
        "lists.near[0].": f"{_LINK} distance",
    },
    "group": {"": "rows"},
    "prompt": {"search.": _FIGURES},
    "children": {"": "row page page_number site labels", "children[0].": _LINK},
    "layout": {
        "": (
            "title description noindex content image icons feeds path canonical json_ld "
            "breadcrumbs children related referrers page_number previous_url next_url pager "
            "home_url stylesheet site_title language direction hreflang switcher"
        ),
        "site.": _SITE,
        "page.": _PAGE,
        "page.alternates[0].": "locale url href language_name direction is_default",
        "children[0].": _LINK,
        "pager[0].": "url number",
    },
}
"""By the kind of template: the members of each thing. Add a new variable here."""


def _asking(kind):
    """Write a template that prints the names that are defined."""
    lines = []
    for owner, members in _NAMES[kind].items():
        for name in (owner + member for member in members.split()):
            holder = name.partition("[0]")[0] if "[0]" in name else name.rpartition(".")[0]
            test = f"{holder or 'true'} and {name} is defined"
            lines.append(f"{{% if {test} %}}(({kind} variable {name})){{% endif %}}")
    return "\n".join(lines)


def template_names(folder):
    atlas = Atlas(folder)
    atlas.rows = atlas.rows[:2]
    atlas.config |= {"locales": {"de": {}}, "layout": "layout.html"}
    country, city = atlas.config["page_types"].values()
    country["children"] = {"template": "children.html", "per_page": 1}
    city["image"] = {"url": "https://a.example/a.png", "alt": "A"}
    city["refs"] = {"country": {"type": "country", "column": "country", "wait": True}}
    city["lists"] = {"near": {"type": "city", "nearest": "population"}}
    city["sections"] = {"intro": {"model": "writer", "prompt": "intro.txt"}}
    city["search"] = {"refresh": "search.clicks < 0"}
    labels = "{% for name in labels %}((layout label {{ name }})){% endfor %}"
    atlas.write("layout.html", "{{ content }}" + _asking("layout") + labels)
    atlas.write("children.html", _asking("children"))
    atlas.write("intro.txt", _asking("prompt"))
    atlas.write("templates/country.html", "<h1>A</h1>" + _asking("group"))
    atlas.write("templates/city.html", "<h1>A</h1>" + _asking("page"))
    with ModelServer() as server:
        writer = {"provider": "openai", "model": "small", "base_url": server.url}
        atlas.config["models"] = {"writer": writer}
        atlas.save()
        with closing(Driver(folder)) as driver:
            driver.run()
    texts = [file.read_text() for file in atlas.public.rglob("*.html")]
    for text in (*texts, *(call.prompt for call in server.calls)):
        yield from re.findall(r"\(\((.*?)\)\)", text)

    jinja = environment({}, html=True)
    yield from (f"filter {name}" for name in jinja.filters if name.isidentifier())
    yield from (f"function {name}" for name in jinja.globals if not re.match("_.", name))
    layout = jinja.parse(jinja.loader.get_source(jinja, _LAYOUT)[0])
    yield from (f"layout block {block.name}" for block in layout.find_all(nodes.Block))

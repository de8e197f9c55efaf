"""Reads an export as another tool would, and gives cells that such a tool might misread."""

import json

import yaml

HOSTILE_CELLS = [
    "no",
    "007",
    "---",
    "1e3",
    "2024-01-31",
    "null",
    "a: b # c",
    "one\n---\nlayout: x\n\n    indented\n \t\n# heading\n- item\n1. item\n> quote",
    "\"double\" 'single' back\\slash\\",
    "{{< x >}}",
    "{{% x %}}",
    "{{% /x %}} {{</* x */>}} {{{% x %}}}",
    "ends in {{",
    "HAHAHUGOSHORTCODE0s0HBHB {{__hugo_ctx}}",
    "{1 + 1} <Card />\n\nimport x from 'y'",
    "*a* __b__ `c` ~~d~~ [e](/f) ![g](h) $$i$$ :smile: -- ...",
    "```\nfenced\n```",
    "<script>alert(1)</script> </div> <!--more--> &amp; &#123;",
    "www.other.example https://other.example/",
    "😀 a\u2028b\ufeffc",
]


def parse(body, ending):
    text = body.decode()
    if ending == ".json":
        return json.loads(text)
    front, _, rest = text.removeprefix("---\n").partition("\n---\n")
    return {**yaml.safe_load(front), "body": rest}


def exported(folder):
    """Each page's fields and body, by its URL."""
    files = (file for file in folder.rglob("*") if file.suffix in (".md", ".json"))
    pages = (parse(file.read_bytes(), file.suffix) for file in files if file.is_file())
    return {page["url"]: page for page in pages}

import pytest

from seo_pipeline.config.project import load_site
from seo_pipeline.content.templates.sandbox import environment
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.domain.errors import InputError

SITE = """\
name: s
base_url: https://s.example
page_types:
  p: {source: t.csv, key: id, url: /a/, title: t, description: d,
      template: ./t/page.html}
"""


def write_site(root, files, more=""):
    for name, text in {"site.yaml": SITE + more, **files}.items():
        file = root / "site" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return load_site(root / "site")


def test_everything_brought_in_is_collected_and_found_again(tmp_path):
    files = {
        "t/page.html": '{% extends "base.html" %}{% block b %}{% include "t/é.html" %}'
        '{% include "no.html" ignore missing %}{% endblock %}',
        "t/base.html": '{% from "m.html" import m %}{{ m() }}{% block b %}{% endblock %}',
        "t/é.html": '{% include ["no.html", "both.html"] %}',
        "m.html": "{% macro m() %}macro {% endmacro %}",
        "both.html": "site folder",
        "layout.html": '{% extends "seo-pipeline/layout.html" %}',
    }
    site = write_site(tmp_path, files | {"t/both.html": "beside"}, "layout: layout.html")
    assert collect_templates(site) == files
    page = environment(files, html=True).get_template("./t/page.html")
    assert page.render() == "macro site folder"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{ row.name }", "unexpected"),
        ("{% if x %}{{ x | slugg }}{% endif %}", "no filter 'slugg'; did you mean 'slug'"),
        ("{{ x is nome }}", "no test 'nome'"),
        ("{% block a %}{% endblock %}{% block a %}{% endblock %}", "twice"),
        ('{% include "no.html" %}', "no template 'no.html'"),
        ("{% include row.kind %}", "quoted text"),
        ('{% extends "page.html" %}', "loop"),
        ('{% include "../private.txt" %}', "outside the project"),
        ('{% include "link.txt" %}', "outside the project"),
    ],
)
def test_a_bad_template_names_file_line_and_cause(tmp_path, text, cause):
    site = write_site(tmp_path, {"t/page.html": f"\n{text}", "../private.txt": ""})
    (site.directory / "link.txt").symlink_to(tmp_path / "private.txt")
    with pytest.raises(InputError, match=rf"t/page\.html:2: .*{cause}"):
        collect_templates(site)


def test_a_missing_template_names_its_setting(tmp_path):
    with pytest.raises(InputError, match=r"site\.yaml:5: .*page\.html"):
        collect_templates(write_site(tmp_path, {}))


def test_sites_of_one_project_share_templates(tmp_path):
    files = {"t/page.html": '{% include "../shared/a.html" %}', "../shared/a.html": "a"}
    assert collect_templates(write_site(tmp_path, files), tmp_path) == files

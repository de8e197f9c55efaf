"""A site's `.po` files: reading them, the labels that they translate, and `locales extract`."""

from contextlib import closing

import pytest

from seo_pipeline.config.project import load_project, load_site
from seo_pipeline.content.locales.translations import Message, Translations
from seo_pipeline.content.renderers import labels
from seo_pipeline.content.site_messages import count_missing_messages
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.live_preview import open_preview
from seo_pipeline.stages.plan.inputs import take_snapshot
from seo_pipeline_tests.support.catalogs import po
from seo_pipeline_tests.support.commands import command

SITE = """\
name: s
base_url: https://s.example
page_types:
  p:
    source: t.csv
    key: id
    url: "/{{ _('town') }}/{{ row.id }}/"
    title: t
    description: d
    template: page.html
"""
PAGE = "<h1>{{ _('Hello') }}</h1>\n{{ ngettext('%(num)s inn', '%(num)s inns', 2) }}"


def write_site(root, files=(), more="locales: [de]"):
    everything = {"site.yaml": SITE + more, "page.html": PAGE, "t.csv": "id\n1\n", **dict(files)}
    (root / "locales").mkdir(exist_ok=True)
    for name, text in everything.items():
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_site(root)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('msgid "a"\nmsgstr "b', 2, "must start and end with"),
        ('msgid "a"\nmsgstr "say "b""', 2, "inside it is written"),
        ('msgid "a"\nmsgstr "b\\q"', 2, "backslash"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr "c"', 1, "has no msgstr"),
        ('msgid "a"\nmsgstr "b"\nmsgstr "c"', 3, "expected the next msgid"),
        ('msgid "a"\nmsgstr "b\\0"', 2, "means nothing"),
        ('msgid "a"\nmsgstr "\\x20ac"', 2, "means nothing"),
        ('msgid "a"\nmsgstr "caf\\351"', 2, "not UTF-8"),
        ('msgstr "b"', 1, "expected msgid"),
        ('msgid "a"\nmsgstr "b"\n<<<<<<< HEAD', 3, "belongs to no msgid"),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr "c"', 3, r"expected msgstr\[0\]"),
        (po(("a", "b", "1", "2", "3")), 3, "2 plural forms.* has 3"),
        (po(("%(n)s km", "%(m)s km")), 2, r"has %\(m\)s, which its message lacks"),
        (po(("%(n)s km", "%(n) km")), 2, r"has %\(n\), which"),
        (po(("%(n)s km", "%s km")), 2, "has %s, which"),
        (po(("%(n)s km", "5 % (ca.) % (n) s km")), 2, r"has '% \(n\) s'; write it as %\(n\)s"),
        (po(("%(n)s km", "％（n）s km")), 2, "write it as"),
        (po(("a", "b"), ("a", "c")), 4, "another translation on line 2"),
        ('msgid ""\nmsgstr ""\n"Plural-Forms: nplurals=2; plural=n;"', 3, "form 2 for n=2"),
        (po(("", "Plural-Forms: nplurals=2; plural=exit();")), 2, "Plural-Forms"),
    ],
)
def test_a_broken_catalog_is_refused_with_its_line(tmp_path, text, line, cause):
    with pytest.raises(InputError, match=cause) as raised:
        collect_templates(write_site(tmp_path, {"locales/de.po": text}))
    assert (raised.value.file, raised.value.line) == (tmp_path / "locales/de.po", line)


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("UTF-8", "utf-8-sig"),
        ("UTF-8", "utf-16"),
        ("ISO-8859-2", "iso8859-2"),
        ("ISO-8859-2", "utf-8"),
        ("CHARSET", "utf-8"),
    ],
)
def test_a_catalog_is_read_as_editors_save_it(tmp_path, declared, saved):
    text = po(("", f"Content-Type: text/plain; charset={declared}\n"), ("Hello", "Plzeň"))
    files = {"locales/PT_br.po": text.replace("\n", "\r\n").encode(saved), "locales/fr.po": "junk"}
    read = collect_templates(write_site(tmp_path, files, "locales: [pt-BR]"))
    assert Translations(read, "pt-BR").of(Message("Hello")) == "Plzeň"


@pytest.mark.parametrize(
    ("declared", "saved", "word"), [("ISO-8859-1", "cp1252", "„5 €“"), ("Shift_JIS", "cp932", "①")]
)
def test_a_windows_code_page_and_a_blank_plural_rule_are_read(tmp_path, declared, saved, word):
    header = f"Content-Type: text/plain; charset={declared}\nPlural-Forms: \n"
    files = {"locales/de.po": po(("", header), ("Hello", word)).encode(saved)}
    read = collect_templates(write_site(tmp_path, files))
    assert Translations(read, "de").of(Message("Hello")) == word


@pytest.mark.parametrize(
    ("charset", "written", "expected"),
    [
        ("UTF-8", r"\303\251 \xC3\xa9 \1011 \\101", r"é é A1 \101"),
        ("CHARSET", '\\303"\n"\\251', "é"),
        ("ISO-8859-2", r"Plze\362", "Plzeň"),
    ],
)
def test_octal_and_hex_escapes_are_bytes_of_the_charset(charset, written, expected):
    header = po(("", f"Content-Type: text/plain; charset={charset}\n"))
    files = {"locales/de.po": f'{header}msgid "a"\nmsgstr "{written}"'}
    assert Translations(files, "de").of(Message("a")) == expected


def test_an_entity_in_a_translation_is_its_character_in_plain_text(tmp_path):
    site = SITE.replace(": t\n", ": \"{{ _('town') }}\"\n").replace(
        ": d\n", ': "{{ _(row.id) }}"\n'
    )
    config = write_site(tmp_path, {"site.yaml": f"{site}locales: [de]"}).config
    catalog = po(("town", "A &amp; B"), ("Page not found", "Aus &amp; vorbei"))
    files = {"locales/de.po": catalog, "page.html": ""}
    context = {"row": {"id": "town"}}
    templates = PageTemplates(config, "p@de", files)
    content = templates.render(context)
    assert (content.title, content.description) == ("A & B", "A & B")
    assert templates.path(context) == "/de/A & B/town/"
    assert labels.labels_of(config, config.locale_of("p@de"), files)["not_found"] == "Aus & vorbei"


def test_two_files_for_one_language_are_refused(tmp_path):
    site = write_site(tmp_path, {"locales/de-AT.po": "", "locales/de_AT.po": ""}, "language: de-AT")
    with pytest.raises(InputError, match="same language"):
        collect_templates(site)


def test_dev_follows_a_catalog_from_when_it_is_made(tmp_path):
    write_site(tmp_path)
    with closing(open_preview(tmp_path, None)) as preview:
        versions = [preview.version(), preview.version()]
        for word in ("Hallo", "Servus"):
            (tmp_path / "locales/de.po").write_text(po(("Hello", word)))
            versions.append(preview.version())
    assert len(set(versions)) == 3


def test_labels_come_from_the_locale_then_its_catalog_then_our_own(tmp_path):
    more = """\
vars: {labels: {related: See also, children: Browse, next: More, home_description: Towns}}
locales: {de: {vars: {labels: {next: Mehr}}}, en-GB: , sw: , zh-HK: , zh: , pt-BR: , "no": }
"""
    config = write_site(tmp_path, more=more).config
    files = {"locales/de.po": po(("See also", "Siehe auch"), ("More", "Noch mehr"))}
    names = ("next", "related", "children", "home_description")
    assert {
        code: [labels.labels_of(config, locale, files)[name] for name in names]
        for code, locale in config.all_locales.items()
    } == {
        "en": ["More", "See also", "Browse", "Towns"],
        "de": ["Mehr", "Siehe auch", "Entdecken", ""],
        "en-GB": ["More", "See also", "Browse", "Towns"],
        "sw": ["Next", "Related", "Explore", ""],
        "zh-HK": ["下一頁", "相關頁面", "瀏覽", ""],
        "zh": ["下一页", "相关页面", "浏览", ""],
        "pt-BR": ["Próxima", "Páginas relacionadas", "Explorar", ""],
        "no": ["Neste", "Relatert", "Utforsk", ""],
    }
    lacking = labels.labels_to_translate(config, config.all_locales["de"])
    assert [message.text for message in lacking] == ["Browse", "See also", "Towns"]


def test_a_site_in_one_language_has_its_labels(tmp_path):
    config = write_site(tmp_path, more="language: ja\nlocales: [en]").config
    related = [labels.labels_of(config, own, {})["related"] for own in config.all_locales.values()]
    assert related == ["関連ページ", "Related"]
    for own in labels._translations().values():
        assert own.keys() == labels._LABELS.keys() - {"home_description"}


def extract(root, *options):
    return command(None, "locales", "extract", "--project", root, *options)


def test_extract_writes_each_locales_catalog(tmp_path):
    site = write_site(tmp_path, more="locales: [de, ar]")
    assert "de: 0 translated, 3 missing (locales/de.po, written)" in extract(tmp_path).out
    arabic = (tmp_path / "locales/ar.po").read_text()
    assert '"Plural-Forms: nplurals=6;' in arabic
    assert '#: site.yaml:7\nmsgid "town"\nmsgstr ""\n' in arabic
    assert '#: page.html:2\n#, python-format\nmsgid "%(num)s inn"\n' in arabic
    assert arabic.endswith('msgstr[5] ""\n')
    (tmp_path / "locales/ar.po").write_text(arabic.replace('town"\nmsgstr "', 'town"\nmsgstr "x'))
    assert extract(tmp_path, "--json").site["locales"]["ar"] == {
        "file": "locales/ar.po", "changed": False, "translated": 1, "missing": 2, "obsolete": 0,
    }  # fmt: skip
    snapshot = take_snapshot(load_project(tmp_path), site)
    locales = site.config.all_locales.values()
    assert [count_missing_messages(snapshot, locale) for locale in locales] == [0, 3, 2]


WORK = """\
# Team notes
msgid ""
msgstr "X-Generator: Poedit\\n"

# Ask Anna
#: old.html:9
#, fuzzy
#| msgid "Hi"
msgid "Hello"
msgstr "Hallo \\"du\\"\\nda"

msgid "%(num)s inn"
msgstr "%(num)s Hof"

# Was on the home page
msgid "Gone"
msgstr "Weg"

msgid "Related"
msgstr "Ähnliches"

#~ msgid "town"
#~ msgstr "stadt"
# The end
"""


def test_extract_keeps_a_translators_work(tmp_path):
    write_site(tmp_path, {"locales/DE.po": WORK.encode("utf-16")})
    file = tmp_path / "locales/DE.po"
    assert "1 translated, 2 missing, 1 obsolete" in extract(tmp_path).out
    text = file.read_text("utf-8")
    for part in (
        '# Team notes\nmsgid ""\nmsgstr ""\n"X-Generator: Poedit\\n"\n',
        '# Ask Anna\n#: page.html:1\n#, fuzzy\n#| msgid "Hi"\nmsgid "Hello"\n',
        'msgstr ""\n"Hallo \\"du\\"\\n"\n"da"\n',
        'msgstr[0] "%(num)s Hof"\nmsgstr[1] ""\n',
        '\nmsgid "Related"\nmsgstr "Ähnliches"\n',
        '\nmsgid "town"\nmsgstr "stadt"\n',
        '# Was on the home page\n#~ msgid "Gone"\n#~ msgstr "Weg"\n\n# The end\n',
    ):
        assert part in text
    extract(tmp_path)
    assert (file.read_text("utf-8"), list(file.parent.iterdir())) == (text, [file])


def test_extract_retires_nothing_that_a_cell_may_ask_for(tmp_path):
    write_site(tmp_path, {"locales/de.po": po(("Park", "Garten")), "page.html": "{{ _(row.id) }}"})
    assert "not quoted text at page.html:1" in extract(tmp_path).out
    assert '\nmsgid "Park"' in (tmp_path / "locales/de.po").read_text()


def test_extract_writes_nothing_while_a_catalog_is_broken(tmp_path):
    write_site(tmp_path, {"locales/ja.po": 'msgid "a'}, "locales: [de, ja]")
    result = extract(tmp_path)
    assert (result.code, "ja.po:1: " in result.err) == (2, True)
    assert [file.read_text() for file in (tmp_path / "locales").iterdir()] == ['msgid "a']

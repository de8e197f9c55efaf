import pytest

from seo_pipeline.config.project import load_site
from seo_pipeline.config.site_file import read_variants
from seo_pipeline.domain.errors import InputError


def loaded(project, **settings):
    project.config.update(settings)
    project.save()
    return load_site(project.directory).config


@pytest.mark.parametrize(
    ("code", "right"),
    [
        *[("en-UK", "en-GB"), ("pt_BR", "pt-BR"), ("jp", "ja"), ("cz", "cs"), ("dk", "da")],
        *[("fil", "tl"), ("es-419", "es"), ("iw", "he"), ("deu", "de"), ("German", "de")],
        *[("de-DEU", "de-DE"), ("US", "en-US"), ("cn", "zh"), ("zh_hant", "zh-Hant")],
        *[(code, "a language, with") for code in ("xx", "en-EU", "x-default", "de-Abcd", "a@b")],
    ],
)
def test_a_code_that_search_engines_do_not_understand_is_refused(project, code, right):
    with pytest.raises(InputError, match=rf"site\.yaml:\d+: .*'{code}'; write {right}( |$)"):
        loaded(project, locales={code: {"prefix": "/x"}})


def test_codes_take_their_usual_case_and_give_the_prefix(project):
    config = loaded(project, locales=["no", "PT-br", "zh-hant-tw"])
    prefixes = {code: locale.prefix for code, locale in config.all_locales.items()}
    assert prefixes == {"en": "", "no": "/no", "pt-BR": "/pt-br", "zh-Hant-TW": "/zh-hant-tw"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"language": "es-419", "locales": ["de"]}, "language: .*write es$"),
        ({"locales": ["EN"]}, "is the site's `language`"),
        ({"locales": {"de": None, "DE": None}}, "is the same locale as de"),
        ({"locales": {"de": {"prefix": "/"}}}, "prefix: must be one or two folders"),
        ({"locales": {"de": {"prefix": "/../x"}}}, "prefix: must be one or two folders"),
        ({"locales": {"de": {"prefix": "/ch"}, "fr": {"prefix": "/CH/fr"}}}, "overlaps /ch"),
        ({"feeds": {"new": {"type": "town", "url": "/a.xml", "locale": "de"}}}, "no locale 'de'"),
    ],
)
def test_locales_that_do_not_fit_are_refused(project, settings, cause):
    with pytest.raises(InputError, match=cause):
        loaded(project, **settings)


def test_a_type_needs_its_parent_in_each_of_its_locales(project):
    project.config["page_types"]["region"]["locales"] = ["en"]
    with pytest.raises(InputError, match=r"town\.parent: 'region' has no pages in de"):
        loaded(project, locales=["de"])


def test_an_environments_vars_go_over_a_locales(project):
    staging = {"base_url": "https://s.example", "destination": {"path": "s"}, "vars": {"id": "s"}}
    locales = {"de": {"vars": {"id": "de", "phone": "030"}}, "fr": None}
    loaded(project, locales=locales, environments={"staging": staging})
    found = read_variants(project.directory)["staging"].config.all_locales
    assert (found["de"].vars, found["fr"].vars) == ({"id": "s", "phone": "030"}, {"id": "s"})

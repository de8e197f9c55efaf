"""Templates rendered in a locale, with catalogs given as text."""

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.urls import Urls
from seo_pipeline.content.templates.sandbox import environment


def locale(language, *, default=False, slugs="ascii"):
    return Locale(language, "" if default else f"/{language}", "", {}, Urls(slugs=slugs))


def po(*entries):
    """Each entry is a message and its translation, or its plural and then each form."""
    lines = []
    for text, *others in entries:
        fields = {"msgid": text, "msgstr": others[0]}
        if others[1:]:
            forms = {f"msgstr[{n}]": form for n, form in enumerate(others[1:])}
            fields = {"msgid": text, "msgid_plural": others[0], **forms}
        for keyword, value in fields.items():
            escaped = value.replace('"', '\\"').replace("\n", "\\n")
            lines.append(f'{keyword} "{escaped}"\n')
    return "".join(lines)


def render(text, language="de", catalog="", *, html=True, **context):
    files = {f"locales/{language}.po": catalog, "page.html": text}
    jinja = environment(files, html=html, locale=locale(language))
    return jinja.get_template("page.html").render(**context)

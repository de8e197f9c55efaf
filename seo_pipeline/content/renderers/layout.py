"""The variables that a layout's template is given."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from jinja2 import Environment
from markupsafe import Markup, escape

from seo_pipeline.content.images import ImageUrl
from seo_pipeline.content.templates.sandbox import OpenRow
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.rows import Values

NO_LINKS: dict[str, object] = {name: [] for name in ("related", "children", "referrers")}
_PLAIN_PAGE = {"type": None}


class PageTexts(NamedTuple):
    """What a layout prints of a page. To fill a stencil, all of it must be escaped."""

    canonical: str
    title: str
    description: str
    label: str
    content: str
    json_ld: str
    hreflang: str
    switcher: str


class Anchor(tuple[Markup, Markup]):
    """A link as a layout sees it. It also unpacks as a pair: `{% for url, text in children %}`."""

    url: Markup
    title: Markup
    label: Markup
    row: Values

    @classmethod
    def of(cls, href: str, link: Link) -> Self:
        url, title = escape(href), escape(link.title)
        label = escape(link.label) if link.label else title
        anchor = cls((url, label))
        anchor.url, anchor.title, anchor.label = url, title, label
        anchor.row = OpenRow(link.row or ())
        return anchor


Anchors = Mapping[str, Sequence[tuple[str, str]]]


class _PagerEntry(NamedTuple):
    url: str
    number: int


class Layout:
    """The site's layout template, or the built-in one, for one locale."""

    def __init__(self, jinja: Environment, name: str, on_every_page: Mapping[str, object]) -> None:
        self._jinja, self._name, self._on_every_page = jinja, name, on_every_page

    def render(
        self,
        texts: PageTexts,
        anchors: Anchors,
        noindex: bool,
        page: Mapping[str, Any] = _PLAIN_PAGE,
        path: str = "",
        image: ImageUrl | None = None,
        number: int = 1,
        pager: Mapping[int, str] = {},
    ) -> str:
        return self._jinja.get_template(self._name).render(
            {**NO_LINKS, **self._on_every_page, **anchors},
            page=page,
            path=path,
            canonical=texts.canonical,
            title=escape(texts.title),
            description=escape(texts.description),
            noindex=noindex,
            image=image,
            # For the built-in layout, as one that extends it may have set any plainer name.
            _own={
                **self._on_every_page,
                "page": page,
                "image": image,
                "hreflang": texts.hreflang,
                "switcher": texts.switcher,
                "label": texts.label,
            },
            content=Markup(texts.content),
            hreflang=texts.hreflang,
            switcher=texts.switcher,
            json_ld=texts.json_ld,
            page_number=number,
            pager=[_PagerEntry(url, n) for n, url in pager.items()],
            previous_url=pager.get(number - 1),
            next_url=pager.get(number + 1),
        )


def pager_numbers(number: int, count: int) -> list[int]:
    """List the ends, the neighbours and leaps of 10, 100 and so on, so few clicks reach any."""
    if count == 1:
        return []
    leaps = [0, 1, 2, *(10**power for power in range(1, len(str(count))))]
    near = {number + sign * leap for leap in leaps for sign in (-1, 1)}
    return sorted(n for n in near | {1, count} if 1 <= n <= count)

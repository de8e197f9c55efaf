"""A page type: which rows make pages, and how. A one-off page is a type with no rows."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from seo_pipeline.config.checks import Checks
from seo_pipeline.config.lists import Children, ChildrenSetting, PageList
from seo_pipeline.config.search import SearchRules
from seo_pipeline.config.sections import Section
from seo_pipeline.config.sources import Source
from seo_pipeline.config.values import (
    Columns,
    Duration,
    Expression,
    JsonObject,
    Name,
    Patterns,
    SettingError,
    Settings,
    Share,
    Text,
    added_later,
)
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.rows import ColumnType

ONE_OFF_KEY = "page"


class Parent(Settings):
    type: Name
    """The page type linked to."""
    column: Columns
    """This row's columns that hold that page's key.

    They match that type's `key` or `group_by`: as many, and in the same order.
    """


class Ref(Parent):
    wait: bool = False
    """Publishes that page first.

    Otherwise `refs.NAME` is `none` until that page is published, so test it with
    `{% if refs.NAME %}`.
    """


class Sample(Settings):
    sample: Share
    """The share of unflagged pages that wait too.

    They are always the same pages.
    """


class Image(Settings):
    url: Text
    """A pattern for its URL or path."""
    alt: Text | None = None
    """A pattern for its alternative text."""


def _review_policy(policy: object) -> object:
    if isinstance(policy, dict):
        return Sample.model_validate(policy)
    if not isinstance(policy, Sample) and policy not in ("flagged", "all", "none"):
        raise ValueError("must be flagged, all, none or {sample: SHARE}")
    return policy


ReviewPolicy = Annotated[
    Literal["flagged", "all", "none"] | Sample, BeforeValidator(_review_policy)
]
ImageSetting = Annotated[
    Image | None, BeforeValidator(lambda image: {"url": image} if isinstance(image, str) else image)
]


class PageType(Settings):
    source: Source
    """Where its rows come from: a file's path, or a mapping."""
    key: Columns = []
    """Columns that identify a page, one for each row. Give this or `group_by`.

    A row with an empty or repeated key is reported. A row whose key cell is edited becomes another
    page, so give the old row `redirect_to` or add a redirect. Pages keep their URLs and history
    when other columns become the key.
    """
    group_by: Columns = []
    """Columns whose equal values make one page of many rows.

    Templates see the members as `rows`, and the first as `row`.

    With a `list` column, a row is in the group of each of its items, and `page.key` is the item. A
    row with no items is in no group. Letter case counts.
    """
    order_by: Columns = []
    """Columns that order a group's `rows`. `-name` descends.

    Without it, rows are ordered by their content: the file's order never counts. Empty cells go
    last. Numbers go by size, also in a text column, and text sorts as the page's language does.
    """
    columns: dict[str, ColumnType] = {}
    """Types by column. Any other column is text.

    They replace the types that its table or query gives. A cell that does not fit is reported with
    its row.

    - `integer`: `-12`, `1,234,567`, `$12`; signed 64 bits.
    - `number`: `1234.5`, `1.234,5`, `3E5`, money, and `50%` as 0.5.
    - `boolean`: `true`, `yes`, `y`, `1`, their opposites, and spreadsheets' words in other
      languages.
    - `date`: `2024-01-31`, `31.01.2024`, `January 31st, 2024`, or a spreadsheet's serial number.
    - `json`: any JSON.
    - `list`: items between `,`, `;` or `|`, or a JSON array. Empty items and repeats are dropped.
    """
    where: Expression | None = None
    """An expression. A row that fails it has no page.

    It sees only `row` and `site`, and in every locale the default language's cells.
    """
    require: Columns = []
    """Columns that must be filled, or the page waits.

    It waits as `pending`. A row whose translation of such a column is empty has no page in that
    locale, and a live one is removed.
    """
    parent: Parent | None = None
    """The page above this one.

    It is published first, and lists its children. Templates see its `url`, `title`, `label` and
    `row`. A type may be its own parent, for a tree of rows. Different types may not form a cycle.
    """
    refs: dict[Name, Ref] = {}
    """Other pages that this one links to, by name.

    Templates see each one's `url`, `title`, `label` and `row`. The layout lists it among the
    related links, and the other page lists all that refer to it.
    """
    url: Text
    """A pattern for its path within the site.

    Write it without percent-encoding and without the path of `base_url`. It cannot use `sections`
    or `lists`. A page that moves leaves a redirect. A page whose URL is taken gets its key as a
    suffix, and `plan` lists it.

    A page fails if its URL has a host, `?`, `#`, a backslash, a control character, or a segment
    that is empty, starts with a dot or is `index.html`. `/sitemap.xml`, `/sitemap-*.xml`,
    `/robots.txt`, `/_redirects`, `/seo-pipeline/` and paths that end in `/page/N/` are reserved.
    """
    title: Text
    """A pattern for its title.

    Runs of white space become one space. A title that uses `sections` or `lists` needs a `label`,
    which other pages show in its place.
    """
    description: Text
    """A pattern for its meta description.

    Runs of white space become one space.
    """
    template: Text
    """The file that makes its content, with one `<h1>`.

    A page type's template is always HTML. A one-off page's may end in `.md`, and is then Jinja that
    writes Markdown and may hold HTML. What an expression prints is never read as Markdown, so a
    macro there writes HTML. A `for`, `if` or `set` on a line of its own leaves no empty line, so a
    loop can write a table's rows.
    """
    structured_data: JsonObject | None = None
    """JSON-LD, whose strings are patterns.

    A value that is one whole `{{ expression }}` keeps its number, boolean or list. Empty values are
    dropped, and `@context` defaults to `https://schema.org`.
    """
    noindex: Expression | None = None
    """An expression. When true, the page is kept out of search.

    It is marked `noindex`, and left out of the sitemap, feeds and hreflang. It is exempt from
    `thin_content`, and is nobody's twin.
    """
    priority: Expression | None = None
    """An expression giving a number. Higher goes first.

    It is rounded, and empty is 0. Parents, awaited refs and `publish_with` mates inherit the
    priority of the best page that needs them. It cannot use `sections` or `lists`.
    """
    partition_by: Text | None = None
    """A column, or `page`, that gives Dagster's partitions. Default: batches of 1,000.

    `page` makes one partition for each page. Each partition is also a shard of the sitemap. A new
    bad row whose cell cannot be read joins the first partition of its type.
    """
    publish_after: Expression | None = None
    """An expression giving the date that the page waits for.

    It gives a date, or ISO text such as `2031-04-30T09:00`, in the site's `timezone` unless it has
    an offset. It cannot use `sections` or `lists`.
    """
    publish_with: Text | None = None
    """A column. Pages that share its value go out in one deploy.

    They are written only when all are ready. If one fails for good after another was written, the
    deploy goes ahead without it.
    """
    sections: dict[Name, Section] = {}
    """Text that a model writes, by name.

    `sections.NAME` is HTML in the template, and plain words in `title`, `description` and
    `structured_data`. A section is written again when its rendered prompt changes, after
    `refresh_after`, and by `run --redo sections`.
    """
    refresh_after: Duration | None = None
    """A duration. Sections older than this are written again.

    `run` and `schedules.refresh` queue them, in the refresh lane. Pinned pages are left alone.
    """
    review: ReviewPolicy = "flagged"
    """Which revisions wait for a person.

    - `flagged`: those with a finding of severity `review`.
    - `all`: every new revision.
    - `{sample: 0.05}`: flagged ones, and that share of the other pages.
    - `none`: nothing. A finding of severity `fail` still fails the page.

    While a revision waits, the last good one stays live.
    """
    checks: Checks = Checks()
    """Each check's severity and settings.

    A change validates the type's pages again. Live pages are reported on and stay up.

    The structural checks are always on and always fail a page: a title, a description, exactly one
    `<h1>`, no unfilled placeholder, and sound JSON-LD.
    """
    label: Text | None = added_later(None)
    """A pattern for its name in links and breadcrumbs. Default: the title.

    It cannot use `sections` or `lists`.
    """
    image: ImageSetting = added_later(None)
    """Its picture: a pattern, or a mapping.

    It is an http(s) URL, or a path such as that of a static file. It goes into `og:image`, a
    Twitter card and the sitemap, and on WordPress becomes the featured image. A pattern that gives
    nothing means no image. Anything else is left out, and is a `bad_url` finding.
    """
    lists: dict[Name, PageList] = added_later({})
    """Other pages that the template shows, by name.

    Each member has `url`, `title`, `label` and `row`. A page is never in its own list. A member
    that is not live yet shows as text, with no link. A one-off page has no row, so its lists take
    only `type`, `where`, `order_by` and `limit`.
    """
    related: Name | None = added_later(None)
    """The list that gives the layout's related links. Default: the neighbours.

    The layout shows the page's published refs, and then the list's first 100 pages. The neighbours
    are the six siblings before the page by key, which WordPress posts do not get. A change to these
    links makes no revision.
    """
    children: ChildrenSetting = added_later(Children())
    """How the layout lists its children. `false` leaves them out."""
    aliases: Patterns = added_later([])
    """Patterns for old URLs, which redirect to the page.

    They see `row`, `parent.url`, `parent.row` and `site`. Each may give nothing, or several URLs on
    separate lines. Deleting one ends its redirect.
    """
    redirect_to: Expression | None = added_later(None)
    """An expression giving a key, page, path or URL to redirect the page to.

    It sees `row`. The page's URLs and aliases lead there once the target is live. An empty value,
    or the page's own key, leaves it a page. In a locale, it leads to the target's translation if
    there is one. A page that becomes a redirect is no parent, so give its children another.
    """
    canonical: Expression | None = added_later(None)
    """An expression giving the URL or path that search should show instead.

    The page stays up, and is left out of the sitemap, feeds and hreflang. An empty value, or its
    own URL, changes nothing.
    """
    on_remove: Literal["gone", "parent"] = added_later("gone")
    """Whether a removed page's URLs answer 404 or lead to its parent.

    With `parent`, they lead to the nearest page above it that remains.
    """
    renamed_from: Name | None = added_later(None)
    """Its earlier name.

    Its pages keep their URLs, history, `lastmod`, approvals and pins, and `plan` lists them as
    `renamed`. Without this key, a type's rows are still recognized if its `source` is the same, and
    a one-off page by its `url`. It does nothing after the rename.
    """
    localized: Columns = added_later([])
    """Columns with a translation for each locale, as `name_de` is for `name`.

    In `pt-BR` it is `name_pt_BR`. Each such column must exist, and has the type of the original. An
    empty translation shows the default language's cell, unless the column is in `require`.

    A row leaves out other languages' columns unless a template or a setting names them, so editing
    a German cell makes only German pages again. On a right-to-left page, put a left-to-right cell
    within a sentence in `<bdi>`.
    """
    locales: Columns = added_later([])
    """The languages that it has pages in. Default: all.

    Its parent, and any ref that it waits for, must be in them too.
    """
    search: SearchRules = added_later(SearchRules())
    """Rules: expressions over `row` and the page's `search` figures.

    Every plan judges them, so `plan` shows what they would do and the change guard can hold it. A
    rule does nothing if it reads an unknown figure, compares an empty cell or divides by zero, or
    if the figures ended over 14 days ago. `refresh` and `noindex` pass over a page that is pinned
    or out of search, or whose latest job failed, was canceled or is in review.
    """

    def is_in(self, language: str) -> bool:
        return not self.locales or language.lower() in map(str.lower, self.locales)

    @property
    def identity(self) -> list[str]:
        """The columns whose values name a page."""
        return self.key or self.group_by

    @property
    def prompt_files(self) -> list[str]:
        return [file for section in self.sections.values() for file in section.files.values()]

    def models_at(self, stage: str) -> list[str]:
        """Name the models that write its sections in drafting, or judge them in validation."""
        claims = self.checks.claims
        if stage == Stage.VALIDATE and self.sections and claims and claims.model:
            return [claims.model]
        return [section.model for section in self.sections.values()] if stage == Stage.DRAFT else []

    @model_validator(mode="after")
    def _one_identity(self) -> Self:
        if self.key and self.group_by:
            raise SettingError("give either key or group_by, not both", "group_by")
        if not self.identity:
            raise ValueError("needs key (a page for each row) or group_by (a page for each value)")
        if self.order_by and not self.group_by:
            raise SettingError("orders the rows of a group, so it needs group_by", "order_by")
        if self.on_remove == "parent" and not self.parent:
            raise SettingError("leads to the page's parent, so it needs `parent`", "on_remove")
        if self.search.refresh and not self.sections:
            cause = "has a model write the page's text again, so it needs `sections`"
            raise SettingError(cause, "search", "refresh")
        return self


class OneOff(Settings):
    """A page that no row makes, as `pages` gives it."""

    url: Text
    title: Text
    description: Text
    template: Text
    label: Text | None = None
    image: ImageSetting = None
    lists: dict[Name, PageList] = {}
    related: Name | None = None
    structured_data: JsonObject | None = None
    noindex: Expression | None = None
    review: ReviewPolicy = "flagged"
    checks: Checks = Checks()
    aliases: Patterns = added_later([])
    canonical: Expression | None = added_later(None)
    renamed_from: Name | None = added_later(None)
    locales: Columns = added_later([])


class OneOffType(PageType):
    """The type of a one-off page, by which it takes the same path as any other."""

    @classmethod
    def of(cls, page: OneOff, **others: Any) -> "OneOffType":
        off = page.checks.thin_content.model_copy(update={"severity": "off"})
        checks = page.checks.model_copy(update={"thin_content": off})
        settings = {**dict(page), "checks": checks, **others}
        return cls.model_construct(source=Source.model_construct(), **settings)

"""Judge a built site by its files alone, as a crawler would. It shares no code with the product."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote, urldefrag, urljoin, urlsplit
from xml.etree import ElementTree

from babel import Locale
from selectolax.lexbor import LexborHTMLParser

SITEMAP_NAMESPACE = {"": "http://www.sitemaps.org/schemas/sitemap/0.9"}
OWNER = "seo-pipeline/.owner"
SHARD_URLS = 50_000
SHARD_BYTES = 50 * 1024 * 1024
URL_LENGTH = 2048
LATER_HUB_PAGE = re.compile(r"/page/\d+/$")
X_DEFAULT = "x-default"
HREFLANG = re.compile(r"([a-z]{2})(?:-([a-z]{4}))?(?:-([a-z]{2}))?", re.IGNORECASE)
NOT_COUNTRIES = {"EU", "EZ", "QO", "UN", "ZZ"}


def snapshot(root: Path) -> dict[str, bytes]:
    """Every file under `root` by its relative name, but for the one that names its writer."""
    owner = root / OWNER
    files = sorted(path for path in root.rglob("*") if path.is_file() and path != owner)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def sitemap_entries(root: Path, base_url: str) -> dict[str, str]:
    """Each listed URL with its `lastmod`, which is empty where there is none."""
    return dict(_Site(root, base_url).entries)


def dangling(root: Path, base_url: str) -> list[str]:
    """All that names a missing file, be it a link or a sitemap: wrong even in mid-publish."""
    site = _Site(root, base_url)
    return [*site.dangling(), *_Versions(site.files, base_url).missing()]


def alternates(root: Path, base_url: str) -> dict[str, dict[str, str]]:
    """By the path of each page that has hreflang tags, the path that each code names."""
    site = _Versions(snapshot(root), base_url)

    def path(url):
        return unquote(url.removeprefix(site.home[:-1]))

    return {
        path(page.canonicals[0]): {code: path(url) for code, url in page.alternates}
        for page in site.pages.values()
        if page.alternates
    }


def missing_alternates(root: Path, base_url: str) -> list[str]:
    """Alternates that name a file which is not there: wrong at any instant."""
    return list(_Versions(snapshot(root), base_url).missing())


def hreflang_problems(root: Path, base_url: str) -> list[str]:
    """Everything that is wrong with a finished site's alternates, in any style of URL."""
    return list(_Versions(snapshot(root), base_url).problems())


def problems(root: Path, base_url: str) -> list[str]:
    """Everything that is wrong with a finished site."""
    site = _Site(root, base_url)
    return [
        *site.unreadable,
        *site.dangling(),
        *site.sitemap_problems(),
        *site.page_problems(),
        *site.link_problems(),
        *site.redirect_problems(),
        *_Versions(site.files, base_url).problems(),
    ]


@dataclass
class _Page:
    title: str
    description: str
    headings: int
    canonicals: list[str]
    noindex: bool
    redirect: str | None
    links: list[str]
    assets: list[str]
    json_ld: list[str]
    language: str
    alternates: list[tuple[str, str]]
    """Each code with its URL, as written. Only those in the head count."""
    switcher: set[tuple[str, str]]


@lru_cache(maxsize=1024)
def _parse_page(url, body):
    tree = LexborHTMLParser(body.decode())

    def values(selector, attribute):
        return [node.attributes.get(attribute) or "" for node in tree.css(selector)]

    def urls(selector, attribute):
        return [urldefrag(urljoin(url, value)).url for value in values(selector, attribute)]

    def by_code(selector, read):
        return list(zip(values(selector, "hreflang"), read(selector, "href"), strict=True))

    refresh = values('meta[http-equiv="refresh" i]', "content")
    return _Page(
        title="".join(node.text() for node in tree.css("head > title")).strip(),
        description="".join(values('meta[name="description"]', "content")).strip(),
        headings=len(tree.css("h1")),
        canonicals=values('link[rel="canonical"]', "href"),
        noindex="noindex" in "".join(values('meta[name="robots"]', "content")),
        redirect=urljoin(url, refresh[0].split("=", 1)[-1].strip(" '\"")) if refresh else None,
        links=urls("a[href]", "href"),
        assets=urls('link[rel="stylesheet"], link[rel="prev"], link[rel="next"]', "href")
        + urls("img[src], script[src]", "src"),
        json_ld=[node.text() for node in tree.css('script[type="application/ld+json"]')],
        language="".join(values("html", "lang")),
        alternates=by_code('head > link[rel="alternate"][hreflang]:not([type])', values),
        switcher=set(by_code("a[hreflang]", urls)),
    )


def _is_w3c_time(text):
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return False
    return text == moment.date().isoformat() or (text[10:11] == "T" and moment.tzinfo is not None)


def _refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def _home(base_url):
    return quote(base_url.rstrip("/"), safe=":/%[]") + "/"


def _is_hreflang(code):
    """Search engines take ISO 639-1, then perhaps a script, then perhaps an ISO 3166-1 country."""
    if not (parts := HREFLANG.fullmatch(code)):
        return code == X_DEFAULT
    (language, script, region), names = parts.groups(), Locale("en")
    return (
        language.lower() in names.languages
        and (not script or script.title() in names.scripts)
        and (not region or region.upper() in names.territories.keys() - NOT_COUNTRIES)
    )


class _Site:
    def __init__(self, root, base_url):
        self.home = _home(base_url)
        self.files = snapshot(root)
        self.unreadable = []
        self.pages = {}
        for name, body in self.files.items():
            if name.rpartition("/")[2] == "index.html":
                try:
                    url = self.home + quote(name.removesuffix("index.html"))
                    self.pages[name] = _parse_page(url, body)
                except UnicodeDecodeError:
                    self.unreadable.append(f"{name}: is not UTF-8")
        self.shards = {
            url: self._read_sitemap(self.file_name(url), "url")
            for url, _ in self._read_sitemap("sitemap.xml", "sitemap")
        }
        self.entries = [entry for entries in self.shards.values() for entry in entries]
        self.redirects = [
            (name, page.redirect) for name, page in self.pages.items() if page.redirect
        ]
        for line in self.files.get("_redirects", b"").decode().splitlines():
            if (
                len(words := line.split()) >= 2
                and not line.startswith("#")
                and words[2:] != ["404"]
            ):
                self.redirects.append(("_redirects", urljoin(self.home, words[1])))

    def file_name(self, url):
        """The file that would serve `url`; None if it belongs to another site."""
        if not url.startswith(self.home):
            return None
        name = unquote(url.removeprefix(self.home).split("?")[0])
        return name + "index.html" if not name or name.endswith("/") else name

    def _read_sitemap(self, name, tag):
        if name not in self.files:
            return []
        try:
            tree = ElementTree.fromstring(self.files[name])
        except ElementTree.ParseError as error:
            self.unreadable.append(f"{name}: is not XML ({error})")
            return []
        return [
            tuple(entry.findtext(part, "", SITEMAP_NAMESPACE) for part in ("loc", "lastmod"))
            for entry in tree.findall(tag, SITEMAP_NAMESPACE)
        ]

    def _links(self):
        for name, page in self.pages.items():
            for url in dict.fromkeys(page.links + page.assets):
                yield name, url

    def dangling(self):
        references = [*self._links(), *self.redirects]
        for shard, entries in self.shards.items():
            references.append(("sitemap.xml", shard))
            references += [(self.file_name(shard), url) for url, _ in entries]
        for name, url in dict.fromkeys(references):
            target = self.file_name(url)
            if target is not None and target not in self.files:
                yield f"{name}: names {url}, which is missing"

    def sitemap_problems(self):
        if "sitemap.xml" not in self.files:
            yield "sitemap.xml: is missing"
        robots = self.files.get("robots.txt", b"").decode()
        if f"Sitemap: {self.home}sitemap.xml" not in robots.splitlines():
            yield "robots.txt: does not name the sitemap"
        for shard, entries in self.shards.items():
            size = len(self.files.get(self.file_name(shard), b""))
            if not entries:
                yield f"{shard}: is a shard with no entries"
            elif len(entries) > SHARD_URLS or size > SHARD_BYTES:
                yield f"{shard}: is too large for a shard"
        for url, times in Counter(url for url, _ in self.entries).items():
            if times > 1:
                yield f"{url}: is listed {times} times"
        reached = self._reachable()
        for url, lastmod in self.entries:
            if len(url) > URL_LENGTH or not all("!" <= letter <= "~" for letter in url):
                yield f"{url}: is not a well-formed sitemap URL"
            if lastmod and not _is_w3c_time(lastmod):
                yield f"{url}: has the bad lastmod {lastmod}"
            page = self.pages.get(self.file_name(url))
            if not page or page.redirect or page.noindex or page.canonicals != [url]:
                yield f"{url}: is listed but not indexable"
            elif self.file_name(url) not in reached:
                yield f"{url}: cannot be reached from the home page"

    def _reachable(self):
        reached, frontier = set(), {"index.html"}
        while frontier := (frontier & self.pages.keys()) - reached:
            reached |= frontier
            pages = [self.pages[name] for name in frontier]
            urls = (url for page in pages for url in (*page.links, *dict(page.alternates).values()))
            frontier = set(map(self.file_name, urls))
        return reached

    def page_problems(self):
        listed = dict(self.entries)
        for name, page in self.pages.items():
            if page.redirect:
                continue
            if not page.title:
                yield f"{name}: has no title"
            if not page.description:
                yield f"{name}: has no description"
            if page.headings != 1:
                yield f"{name}: has {page.headings} h1 headings"
            if [self.file_name(url) for url in page.canonicals] != [name]:
                yield f"{name}: needs one canonical that names itself"
            elif not (
                page.noindex
                or page.canonicals[0] in listed
                or LATER_HUB_PAGE.search(page.canonicals[0])
            ):
                yield f"{name}: is not in the sitemap"
            for text in page.json_ld:
                try:
                    json.loads(text, parse_constant=_refuse_constant)
                except ValueError:
                    yield f"{name}: has JSON-LD that does not parse"

    def link_problems(self):
        origin = urlsplit(self.home)[:2]
        for name, url in self._links():
            target = self.file_name(url)
            page = self.pages.get(target)
            if target is None and urlsplit(url)[:2] == origin:
                yield f"{name}: links to {url}, outside the base path"
            elif page and (page.redirect or page.canonicals != [url]):
                yield f"{name}: links to {url}, which is not canonical"

    def redirect_problems(self):
        for name, url in self.redirects:
            page = self.pages.get(self.file_name(url))
            if not page or page.redirect:
                yield f"{name}: does not reach a page in one hop at {url}"


class _Versions:
    """The pages that name their versions in other languages, and those that they name."""

    def __init__(self, files, base_url):
        self.home, self.files = _home(base_url), files
        self.pages = {
            name: self._parse(name)
            for name, body in files.items()
            if name.endswith(".html") and re.search(rb'hreflang=(?!"\w+" type=)', body)
        }

    def _parse(self, name):
        return _parse_page(self.home + quote(name), self.files[name])

    def _served(self, url):
        """The file that answers `url` with no redirect, if any does."""
        if not url.startswith(self.home):
            return None
        name = unquote(url.removeprefix(self.home))
        names = [name + "index.html"] if url.endswith("/") else [name, f"{name}.html"]
        return next((name for name in names if name in self.files), None)

    def _page_at(self, url):
        name = self._served(url)
        return name and (self.pages.get(name) or self._parse(name))

    def missing(self):
        for name, page in self.pages.items():
            for url in sorted({url for _, url in (*page.alternates, *page.switcher)}):
                if url.startswith(self.home) and not self._served(url):
                    yield f"{name}: has the alternate {url}, which is missing"

    def problems(self):
        yield from self.missing()
        home = self._page_at(self.home)
        for name, page in self.pages.items():
            if page.noindex and not page.alternates:
                continue  # a staging site keeps its switcher
            for problem in self._of_set(name, page, home and home.language):
                yield f"{name}: {problem}"
            for code, url in page.alternates:
                if problem := self._of_target(page, code, url):
                    yield f"{name}: has the alternate {url}, which {problem}"

    def _of_set(self, name, page, default_language):
        named = dict(page.alternates)
        for code, times in Counter(code.lower() for code, _ in page.alternates).items():
            if times > 1:
                yield f"has the hreflang {code} {times} times"
            if not _is_hreflang(code):
                yield f"has the hreflang {code}, which search engines do not understand"
        fallback = named.pop(X_DEFAULT, None)
        if self._served(named.get(page.language, "")) != name:
            yield "is not among its own alternates"
        if fallback and fallback not in named.values():
            yield "has an x-default that is none of its versions"
        elif default_language and fallback != named.get(default_language):
            yield f"needs an x-default exactly if it has a version in {default_language}, that one"
        own = {(page.language, named.get(page.language))}
        if page.switcher and page.switcher - own != named.items() - own:
            yield "has a switcher that disagrees with its hreflang"

    def _of_target(self, page, code, url):
        if not url.startswith(self.home) or not all("!" <= letter <= "~" for letter in url):
            return "is not an absolute URL of the site"
        if not (target := self._page_at(url)):
            return None  # `missing` says so
        if target.redirect:
            return "redirects"
        if target.noindex or target.canonicals != [url]:
            return "is not indexable"
        if code != X_DEFAULT and code.lower() != target.language.lower():
            return f"is in {target.language} and not {code}"
        if set(target.alternates) != set(page.alternates):
            return "names other versions"
        return None

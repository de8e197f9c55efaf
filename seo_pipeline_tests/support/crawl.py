"""Judge a built site by its files alone, as a crawler would. It shares no code with the product."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, unquote, urldefrag, urljoin, urlsplit
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

SITEMAP_NAMESPACE = {"": "http://www.sitemaps.org/schemas/sitemap/0.9"}
OWNER = "seo-pipeline/.owner"
SHARD_URLS = 50_000
SHARD_BYTES = 50 * 1024 * 1024
URL_LENGTH = 2048
LATER_HUB_PAGE = re.compile(r"/page/\d+/$")


def snapshot(root: Path) -> dict[str, bytes]:
    """Every file under `root` by its relative name, but for the one that names its writer."""
    owner = root / OWNER
    files = sorted(path for path in root.rglob("*") if path.is_file() and path != owner)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def sitemap_entries(root: Path, base_url: str) -> dict[str, str]:
    """Each listed URL with its `lastmod`, which is empty where there is none."""
    return dict(_Site(root, base_url).entries)


def dangling(root: Path, base_url: str) -> list[str]:
    """Links, redirects and sitemap entries that name a missing file: wrong even in mid-publish."""
    return list(_Site(root, base_url).dangling())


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


def _parse_page(url, body):
    tree = LexborHTMLParser(body.decode())

    def values(selector, attribute):
        return [node.attributes.get(attribute) or "" for node in tree.css(selector)]

    def urls(selector, attribute):
        return [urldefrag(urljoin(url, value)).url for value in values(selector, attribute)]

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
    )


def _is_w3c_time(text):
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return False
    return text == moment.date().isoformat() or (text[10:11] == "T" and moment.tzinfo is not None)


def _refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class _Site:
    def __init__(self, root, base_url):
        self.home = quote(base_url.rstrip("/"), safe=":/%[]") + "/"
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
            if len(words := line.split()) >= 2 and not line.startswith("#"):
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
            frontier = {self.file_name(url) for name in frontier for url in self.pages[name].links}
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

"""Netlify and Cloudflare Pages, which read `_redirects` and `_headers` and find 404.html."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from seo_pipeline.content import urls
from seo_pipeline.content.hosts.base import NEAR, AnyHost, Served, rules_in


class _StaticHost(AnyHost):
    files = ("_redirects", "_headers")
    serves_rules = True

    def texts(self, served: Served) -> dict[str, str]:
        root = self.address.href("/")
        endings = sorted(set(map(urls.extension, served.pages)) - {"", ".html"})
        headers = [f"{root}*{end}\n  Content-Type: text/html; charset=utf-8\n" for end in endings]
        if self.config.noindex:
            headers.append(f"{root}*\n  X-Robots-Tag: noindex\n")
        return {**super().texts(served), "_headers": "".join(headers)}


class Netlify(_StaticHost):
    status = "301!"  # without the !, a file at the old path wins
    ENTRIES_IN_A_FOLDER = 54_000

    def catch_alls(self) -> dict[str, str]:
        """With no `!`, these apply only where there is no file."""
        href, pages = self.address.href, self.not_found_by_prefix.items()
        return {"_redirects": "".join(f"{href(under)}/* {href(to)} 404\n" for under, to in pages)}

    def redirects_itself(self, old: str, new: str) -> bool:
        return self.would_loop(old, new)

    def warnings(
        self, redirects: int, paths: Collection[str], own: Mapping[str, str]
    ) -> Iterator[str]:
        entries: set[tuple[str, str]] = set()
        for path in paths:
            place = urls.file_name(urls.html_place(path))
            while place and (entry := place.rpartition("/")[::2]) not in entries:
                entries.add((entry[0], entry[1]))
                place = entry[0]
        for folder, count in Counter(folder for folder, _ in entries).most_common(3):
            if count >= NEAR * self.ENTRIES_IN_A_FOLDER:
                yield (
                    f"the folder /{folder} will have {count:,} entries, and Netlify takes "
                    f"{self.ENTRIES_IN_A_FOLDER:,}; add a level to the `url` pattern"
                )


class Cloudflare(_StaticHost):
    """It serves the nearest 404.html above a missing path, so a locale's needs no rule."""

    RULES = 2_000
    RULE_LENGTH = 1_000
    FILES = {"free": 20_000, "paid": 100_000}

    def rules(self, redirects: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
        room = max(0, self.RULES - len(rules_in(own.get("_redirects", ""))))
        fitting = (
            (old, new)
            for old, new in super().rules(redirects, own).items()
            if len(f"{self.address.href(old)} {self.address.link_to(new)} 301") <= self.RULE_LENGTH
        )
        return dict(islice(fitting, room))

    def would_loop(self, old: str, new: str) -> bool:
        """It matches exactly, but leads from `/a.html` to `/a` by itself."""
        return new.startswith("/") and urls.html_place(new) == urls.html_place(old)

    def warnings(
        self, redirects: int, paths: Collection[str], own: Mapping[str, str]
    ) -> Iterator[str]:
        rules = redirects + len(rules_in(own.get("_redirects", "")))
        if rules >= NEAR * self.RULES:
            yield (
                f"the site will have {rules:,} redirects, and Cloudflare Pages takes "
                f"{self.RULES:,} rules; any more are served as pages that refresh, and not as 301s"
            )
        files = len(paths) + max(0, rules - self.RULES)
        if near := [plan for plan, most in self.FILES.items() if files >= NEAR * most]:
            yield (
                f"the site will have about {files:,} files, and Cloudflare Pages takes "
                f"{self.FILES[near[-1]]:,} on a {near[-1]} plan"
            )
        not_found = {"/404.html", *self.config.not_found_paths}
        if any(path.endswith(".html") and path not in not_found for path in paths):
            yield "Cloudflare Pages redirects each /x.html to /x; set `urls.trailing_slash: false`"
        if "/404.html" not in paths:
            yield "with no 404.html, Cloudflare Pages shows the home page at every unknown URL"

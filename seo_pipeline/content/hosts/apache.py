"""Apache, by an `.htaccess` at the top of the site."""

import re
from collections.abc import Collection, Iterator, Mapping

from seo_pipeline.content import urls
from seo_pipeline.content.hosts.base import NEAR, Served, WebServer

_SPECIAL = re.compile(rb"[^A-Za-z0-9/_~-]")
_LONGEST_PATTERN = 4000
"""Apache reads lines of up to 8,190 bytes."""
# A folder of children must not hide its page: `/a` is a.html, even where there is a folder a.
_BARE_PATHS = """\
DirectorySlash Off
Options -Indexes -MultiViews
RewriteOptions AllowNoSlash
RewriteCond %{REQUEST_FILENAME}.html -f
RewriteRule [^/]$ %{REQUEST_URI}.html [END]
RewriteCond %{REQUEST_FILENAME} -d
RewriteCond %{REQUEST_URI} !/$
RewriteRule ^ %{REQUEST_URI}/ [R=301,L]
"""


class Apache(WebServer):
    files = (".htaccess",)
    QUICK_RULES = 10_000

    def texts(self, served: Served) -> dict[str, str]:
        lines = []
        if self.config.has_not_found:
            lines.append(f"ErrorDocument 404 {self.address.href('/404.html')}\n")
        for prefix, page in self.not_found_by_prefix.items():
            under = _pattern(f"{self.address.base_path}{prefix}/")
            lines.append(f'<If "%{{REQUEST_URI}} =~ m#^/{under}#">\n')
            lines.append(f"ErrorDocument 404 {self.address.href(page)}\n</If>\n")
        if self.config.noindex:
            lines.append("<IfModule mod_headers.c>\nHeader set X-Robots-Tag noindex\n</IfModule>\n")
        rules = [self._rule(old, new) for old, new in sorted(served.redirects.items())]
        # By name, since a pattern for `.php` would show the source of the site's real scripts.
        scripts = sorted(path for path in served.pages if urls.extension(path) not in ("", ".html"))
        for names in _joined(list(map(_pattern, scripts))):
            rules.append(f"RewriteRule ^(?:{names})$ - [T=text/html,H=default-handler,L]\n")
        if any(map(urls.is_bare, served.pages)):
            rules.append(_BARE_PATHS)
        if rules:
            lines += ["RewriteEngine On\n", *rules]
        return {".htaccess": "".join(lines)}

    def _rule(self, old: str, new: str) -> str:
        target = self.address.link_to(new).replace("%", r"\%")
        # Not for Apache's own requests, by which it looks for a folder's index.html.
        rule = f"RewriteRule ^{_pattern(old)}$ {target} [R=301,L,NE,NS]\n"
        if old.endswith(".html"):
            return f"RewriteCond %{{THE_REQUEST}} \\.html[\\s?]\n{rule}"
        return rule

    def warnings(
        self, redirects: int, paths: Collection[str], own: Mapping[str, str]
    ) -> Iterator[str]:
        if redirects >= NEAR * self.QUICK_RULES:
            yield (
                f"the site will have {redirects:,} redirects, and Apache reads its .htaccess again "
                f"for every request, which slows each from about {self.QUICK_RULES:,} rules on"
            )


def _pattern(path: str) -> str:
    return _SPECIAL.sub(lambda byte: b"\\x%02x" % byte[0][0], path[1:].encode()).decode()


def _joined(patterns: list[str]) -> Iterator[str]:
    line = ""
    for pattern in patterns:
        if line and len(line) + len(pattern) > _LONGEST_PATTERN:
            yield line
            line = ""
        line = f"{line}|{pattern}" if line else pattern
    if line:
        yield line

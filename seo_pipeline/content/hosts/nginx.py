"""nginx, by one file that its `server` block includes."""

import re

from seo_pipeline.config.home import NOT_FOUND_PATH
from seo_pipeline.content import urls
from seo_pipeline.content.hosts.base import Served, WebServer

_FILE = "seo-pipeline/nginx.conf"
_CHOOSES_404 = "/seo-pipeline/not-found"
_AS_HTML = "types {} default_type text/html;"


class Nginx(WebServer):
    """Rules are exact locations. A `map` would ignore case, and a pattern for `.php` would show
    the source of whatever real scripts the site still has.
    """

    files = (_FILE,)

    def texts(self, served: Served) -> dict[str, str]:
        bodies = {f"/{_FILE}": "return 404;"}
        for path in served.pages:
            if urls.is_bare(path):
                if "." in path.rpartition("/")[2]:
                    bodies[path] = "try_files $uri.html =404;"
            elif not path.endswith(".html"):
                bodies[path] = _AS_HTML
        for old, new in served.redirects.items():
            query = "" if "?" in new or "#" in new else "$is_args$args"
            bodies[old] = f'return 301 "{self.address.link_to(new)}{query}";'
            if old.endswith("/index.html"):  # nginx answers `/a/` by asking itself for this
                bodies[old] = f'if ($request_uri ~ "^[^?]*\\.html") {{ {bodies[old]} }}'
        if self.not_found_by_prefix:
            bodies[_CHOOSES_404] = self._not_found_by_locale()
        # Sorted, since nginx before 1.25 takes quadratic time to sort locations.
        paths = sorted(bodies, key=lambda path: path.encode().replace(b"/", b"\0"))
        lines = [f"location = {self._quoted(path)} {{ {bodies[path]} }}" for path in paths]
        if any(map(urls.is_bare, served.pages)):
            under = _quoted(f"^{re.escape(self.address.base_path)}/(.*/)?[^/.]+$")
            lines.append(f"location ~ {under} {{ try_files $uri.html $uri $uri/ =404; }}")
        if self.config.has_not_found:
            page = _CHOOSES_404 if _CHOOSES_404 in bodies else NOT_FOUND_PATH
            lines.insert(0, f"error_page 404 {self._quoted(page)};")
        if self.config.noindex:
            lines.insert(0, "add_header X-Robots-Tag noindex;")
        return {_FILE: "\n".join([*lines, ""])}

    def _not_found_by_locale(self) -> str:
        """A location for each prefix would take its pages away from the server's own locations."""
        steps = ["internal;"]
        for prefix, page in self.not_found_by_prefix.items():
            under = _quoted(f"^{re.escape(self.address.href(prefix))}/")
            steps.append(f"if ($request_uri ~* {under}) {{ rewrite ^ {self._quoted(page)} last; }}")
        return " ".join([*steps, f"rewrite ^ {self._quoted(NOT_FOUND_PATH)} last;"])

    def _quoted(self, path: str) -> str:
        return _quoted(self.address.base_path + path)


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'

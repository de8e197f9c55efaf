"""Real nginx and Apache, serving a built site as the docs say to, and running its real scripts."""

import http.client
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from seo_pipeline_tests.support.services import free_port, require

_PATH = f"{os.environ['PATH']}:/usr/sbin"
_MODULES = Path("/usr/lib/apache2/modules")
_NGINX = """\
daemon off; master_process off; pid {folder}/pid; error_log {folder}/log;
events {{}}
http {{
  types {{ text/html html; text/css css; }}
  default_type application/octet-stream;
  access_log {access_log}; client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    root {root};
    include {site}/seo-pipeline/nginx.conf;
    location ~ \\.php$ {{ return 418; }}
  }}
}}
"""
_APACHE = """\
ServerName 127.0.0.1
Listen 127.0.0.1:{port}
PidFile {folder}/pid
ErrorLog {folder}/log
{modules}
TypesConfig /dev/null
AddType text/html .html
DocumentRoot {root}
<Directory {root}>
  AllowOverride All
  Options FollowSymLinks
  Require all granted
</Directory>
<FilesMatch \\.php$>
  SetHandler application/x-httpd-php
</FilesMatch>
"""


class Reply(NamedTuple):
    status: int
    location: str | None
    content_type: str
    text: str
    robots: str | None


class Served:
    def __init__(self, port):
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self._origin = f"http://127.0.0.1:{port}"

    def get(self, path):
        self._connection.request("GET", path)
        reply = self._connection.getresponse()
        location = reply.getheader("Location")
        return Reply(
            reply.status,
            location and location.removeprefix(self._origin),
            reply.getheader("Content-Type", "").partition(";")[0],
            reply.read().decode(errors="replace"),
            reply.getheader("X-Robots-Tag"),
        )

    def ask(self, request, agent):
        """Send a method and target as these very bytes. The log has it once this returns."""
        with socket.create_connection(("127.0.0.1", self._connection.port), 30) as connection:
            connection.sendall(b"%s HTTP/1.0\r\nUser-Agent: %s\r\n\r\n" % (request, agent.encode()))
            with connection.makefile("rb") as reply:
                return int(reply.read().split()[1])

    def follow(self, path):
        """Return the page that one 301 leads to."""
        first = self.get(path)
        assert first.status == 301, (path, first)
        page = self.get(first.location)
        assert (page.status, page.content_type) == (200, "text/html"), (path, first, page)
        return page


@contextmanager
def serving(host, site, base_path="", access_log="off"):
    """Serve a copy, since Apache's user cannot enter a test's own folder."""
    program = shutil.which({"nginx": "nginx", "apache": "apache2"}[host], path=_PATH)
    require(program, f"{host} is not installed")
    php = next(_MODULES.glob("libphp*"), None)
    require(php or host == "nginx", "Apache's PHP module is not installed")
    with TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        folder.chmod(0o755)
        root = folder / "root"
        copy = shutil.copytree(site, root / base_path.strip("/"))
        names = ["mpm_prefork", "authz_core", "dir", "mime", "rewrite"]
        modules = [f"LoadModule {name}_module {_MODULES}/mod_{name}.so" for name in names]
        modules += [f"LoadModule php_module {php}"]
        modules += ["User www-data", "Group www-data"] * (os.getuid() == 0)
        values = {"folder": folder, "port": port, "root": root, "site": copy}
        values["access_log"] = access_log
        text = (_NGINX if host == "nginx" else _APACHE).format(modules="\n".join(modules), **values)
        (folder / "conf").write_text(text)
        options = ["-e", folder / "log", "-c"] if host == "nginx" else ["-X", "-d", folder, "-f"]
        with subprocess.Popen(
            [program, *options, folder / "conf"], start_new_session=True
        ) as server:
            try:
                _await_port(server, port)
                yield Served(port)
            finally:
                server.kill()


def _await_port(server, port):
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise AssertionError("the web server refused its configuration")

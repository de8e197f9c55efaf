"""A throwaway WordPress on loopback, from Debian's packages, that can make no outside call."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import httpx2

from seo_pipeline.destinations.wordpress import preflight
from seo_pipeline.destinations.wordpress.destination import PLUGIN_FILE
from seo_pipeline_tests.support.services import free_port

SOURCE = Path("/usr/share/wordpress")
PASSWORD_VARIABLE = "TEST_WORDPRESS_PASSWORD"

CONFIG = """<?php
const DB_NAME = 'site', DB_USER = 'root', DB_PASSWORD = '', DB_CHARSET = 'utf8mb4';
const DB_HOST = 'localhost:{socket}', WP_HOME = '{url}', WP_SITEURL = WP_HOME;
const WP_ENVIRONMENT_TYPE = 'local', WP_HTTP_BLOCK_EXTERNAL = true, DISABLE_WP_CRON = true;
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
OFFLINE = """<?php
add_filter('pre_http_request', function ($answer, $args, $url) {
    $is_a_tests = in_array(parse_url($url, PHP_URL_HOST), ['127.0.0.1', 'localhost'])
        && in_array(parse_url($url, PHP_URL_PORT), apply_filters('test_ports', []), true);
    return $is_a_tests ? $answer : new WP_Error('offline', 'No outside calls in tests');
}, 10, 3);
add_filter('pre_wp_mail', '__return_true');
"""
INSTALL = """
const WP_INSTALLING = true;
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
wp_install('Test site', 'admin', 'admin@example.invalid', true, '', wp_generate_password());
foreach (['editor', 'author'] as $role) {
    $account = ['user_login' => $role, 'role' => $role, 'user_pass' => wp_generate_password()];
    $made = WP_Application_Passwords::create_new_application_password(
        wp_insert_user($account), ['name' => 'tests']);
    $passwords[$role] = $made[0];
}
echo json_encode($passwords);
"""
# PHP's server would answer for a missing file itself.
ROUTER = "<?php $_SERVER['PHP_SELF'] = '/index.php'; require __DIR__ . '/index.php';"
EMPTY = """
DELETE FROM wp_posts; DELETE FROM wp_postmeta; DELETE FROM wp_term_relationships;
DELETE FROM wp_options WHERE option_name LIKE 'seo_pipeline%';
"""


def _program(name):
    return shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/sbin")


def is_installed():
    return SOURCE.is_dir() and all(map(_program, ("php", "mariadbd", "mariadb-install-db")))


class WordPress:
    """Running from when it is made until `stop`."""

    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="seo-pipeline-wordpress-"))
        self._socket = self._folder / "database.sock"
        self._site = self._folder / "site"
        self._plugins = self._site / "wp-content/mu-plugins"
        self._processes = []
        self.url = f"http://127.0.0.1:{free_port()}"
        self._http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        try:
            self._start_database()
            self._start_site()
            self.reset()
        except BaseException:
            self.stop()
            raise

    def settings(self, **more):
        """For `destination:` in site.yaml."""
        account = {"username": "editor", "password_env": PASSWORD_VARIABLE}
        return {"kind": "wordpress", "url": self.url, **account, **more}

    def reset(self):
        self.sql(EMPTY)
        shutil.rmtree(self._plugins, ignore_errors=True)
        shutil.rmtree(self._site / "wp-content/uploads", ignore_errors=True)
        self._plugins.mkdir()
        (self._plugins / "offline.php").write_text(OFFLINE)
        self.set_permalinks("/%postname%/")
        os.environ[PASSWORD_VARIABLE] = self.passwords["editor"]
        preflight.recent.clear()

    def set_permalinks(self, structure):
        self.sql(
            f"UPDATE wp_options SET option_value = '{structure}' "
            "WHERE option_name = 'permalink_structure';"
            "DELETE FROM wp_options WHERE option_name = 'rewrite_rules'"
        )

    def install_plugin(self, file=PLUGIN_FILE):
        for earlier in self._plugins.glob("seo-pipeline*.php"):
            earlier.unlink()
        shutil.copy(file, self._plugins)  # under its own name, as PHP caches code by name
        preflight.recent.clear()

    def extend(self, php):
        """Run this on every request, as a site's own plugin would."""
        (self._plugins / f"extension-{time.monotonic_ns()}.php").write_text(f"<?php {php}")
        preflight.recent.clear()

    def allow_port(self, port):
        """Let WordPress call a test's own server, as if that were on a usual port."""
        for name in ("test_ports", "http_allowed_safe_ports"):
            self.extend(f"add_filter('{name}', fn($ports) => [...$ports, {port}]);")

    def api(self, method, route, body=None, **query):
        """As an editor in wp-admin would."""
        response = self._http.request(
            method,
            "/",
            params={"rest_route": f"/wp/v2/{route}", **query},
            json=body,
            auth=("editor", self.passwords["editor"]),
        )
        assert response.is_success, response.text
        return response.json()

    def visit(self, path):
        return self._http.get(path)

    def redirect_of(self, path):
        """Where one 301 leads from the path, or else its status."""
        answer = self.visit(path)
        if answer.status_code != 301:
            return answer.status_code
        return answer.headers["Location"].removeprefix(self.url)

    def posts(self, post_type="page"):
        """(path, id, status) of each, straight from the database, the trash included."""
        query = "SELECT ID, post_parent, post_name, post_status FROM wp_posts WHERE post_type = "
        rows = {row[0]: row for row in self.sql(f"{query}'{post_type}'")}

        def path(row):
            return (path(rows[row[1]]) if row[1] in rows else "/") + row[2] + "/"

        return sorted((path(row), int(row[0]), row[3]) for row in rows.values())

    def paths(self, post_type="page"):
        """Of what is published. A duplicate shows twice."""
        return [path for path, _, status in self.posts(post_type) if status == "publish"]

    def id_at(self, path, post_type="page"):
        (found,) = (number for at, number, _ in self.posts(post_type) if at == path)
        return found

    def sql(self, statements, database="site"):
        command = ["mariadb", "--no-defaults", "-S", self._socket, "-NB", "-e", statements]
        output = self._run(*command, *filter(None, [database]))
        return [line.split("\t") for line in output.splitlines()]

    def stop(self):
        self._http.close()
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start_database(self):
        options = ["--no-defaults", f"--datadir={self._folder / 'data'}"]
        options += ["--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0"]
        options += ["--user=root"] if os.geteuid() == 0 else []
        self._run(_program("mariadb-install-db"), *options, "--skip-test-db")
        private = [f"--socket={self._socket}", "--skip-networking", "--skip-grant-tables"]
        self._launch(_program("mariadbd"), *options, *private)
        self._await(lambda: self.sql("CREATE DATABASE IF NOT EXISTS site", None))

    def _start_site(self):
        shutil.copytree(SOURCE, self._site, ignore=shutil.ignore_patterns(".htaccess", "*.js"))
        self._plugins.mkdir(exist_ok=True)
        (self._plugins / "offline.php").write_text(OFFLINE)
        (self._site / "wp-config.php").write_text(CONFIG.format(socket=self._socket, url=self.url))
        (self._site / "router.php").write_text(ROUTER)
        self.passwords = json.loads(self._run("php", "-r", INSTALL, cwd=self._site))
        address = self.url.removeprefix("http://")
        cached = ["-d", "opcache.enable_cli=1", "-d", "opcache.file_update_protection=0"]
        self._launch("php", *cached, "-S", address, "-t", self._site, self._site / "router.php")
        self._await(lambda: self.visit("/?rest_route=/&_fields=home").raise_for_status())

    def _launch(self, *command):
        with (self._folder / "servers.log").open("a") as log:
            self._processes.append(subprocess.Popen(command, stdout=log, stderr=log))

    def _await(self, probe):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and self._processes[-1].poll() is None:
            try:
                return probe()
            except (RuntimeError, httpx2.TransportError):
                time.sleep(0.1)
        raise RuntimeError((self._folder / "servers.log").read_text()[-2000:])

    def _run(self, *command, cwd=None):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

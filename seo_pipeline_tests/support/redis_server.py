"""A throwaway Redis server on loopback, with a password."""

import secrets
import subprocess
import tempfile
import time

import redis

from seo_pipeline_tests.support.services import free_port


class RedisServer:
    """Running from when it is made until `stop`."""

    def __init__(self):
        self._port, self.password = free_port(), secrets.token_hex(12)
        self.url = f"redis://:{self.password}@127.0.0.1:{self._port}/0"
        self.start()

    def start(self):
        self._folder = tempfile.TemporaryDirectory(prefix="seo-pipeline-redis-")
        options = ["--bind", "127.0.0.1", "--port", str(self._port), "--requirepass", self.password]
        self._process = subprocess.Popen(
            ["redis-server", *options, "--save", ""],
            cwd=self._folder.name,
            stdout=subprocess.DEVNULL,
        )
        with redis.Redis.from_url(self.url) as client:
            while self._process.poll() is None:
                try:
                    client.ping()
                    return
                except redis.ConnectionError:
                    time.sleep(0.05)
        raise RuntimeError(f"redis-server ended with code {self._process.returncode}")

    def stop(self):
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

"""Real Hugo and real Astro, set up with the files that `docs/how-to/export.md` gives."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from seo_pipeline_tests.support.services import require

_DOC = Path(__file__).parents[2] / "docs/how-to/export.md"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "seo-pipeline"
_FILE = re.compile(r"^`([^`\n]+)`\n\n```\w*\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def _program(name, cached):
    return shutil.which(name, path=_CACHE / cached / "bin") or shutil.which(name)


class _Generator:
    """A project in `folder`, which builds what is in `export` into `built`."""

    def __init__(self, folder):
        self.folder, self.export = folder, folder / "export"
        self.built = folder / self.output
        recipe = _DOC.read_text(encoding="utf-8").split(f"\n## {type(self).__name__}\n")[1]
        for name, text in _FILE.findall(recipe.partition("\n## ")[0]):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    def build(self):
        shutil.rmtree(self.built, ignore_errors=True)
        quiet = {"ASTRO_TELEMETRY_DISABLED": "1", "ASTRO_DISABLE_UPDATE_CHECK": "true"}
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), **quiet}
        done = subprocess.run(
            self.command, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8"
        )
        printed = done.stdout + done.stderr
        assert done.returncode == 0 and "WARN" not in printed, printed[-4000:]


class Hugo(_Generator):
    output = "public"

    def __init__(self, folder):
        hugo = _program("hugo", "hugo")
        require(hugo, "hugo is not on PATH")
        super().__init__(folder)
        self.command = [hugo, "--printPathWarnings"]


class Astro(_Generator):
    output = "dist"

    def __init__(self, folder):
        node, modules = _program("node", "node"), _CACHE / "astro" / "node_modules"
        require(node, "node is not on PATH")
        require((modules / "astro").is_dir(), f"astro@5 is not installed in {modules.parent}")
        super().__init__(folder)
        # Astro keeps its caches in node_modules, so each project has a folder of its own.
        (folder / "node_modules").mkdir()
        for package in modules.glob("[!.]*"):
            (folder / "node_modules" / package.name).symlink_to(package)
        self.command = [node, "node_modules/astro/astro.js", "build"]

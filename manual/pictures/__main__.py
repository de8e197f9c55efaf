"""Take the pictures in docs/images/ again: python -m manual.pictures [--only console|dagster]"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from manual.pictures import console, dagster_ui, example
from seo_pipeline.config.variables import VARIABLES
from seo_pipeline_tests.support import chromium

SUBJECTS = {"dagster": dagster_ui.pictures, "console": console.pictures}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=SUBJECTS)
parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "docs" / "images")
options = parser.parse_args()
if not chromium.executable():
    parser.error("chromium is not on PATH")
for variable in VARIABLES:  # the example must not reach a real ledger or broker
    os.environ.pop(variable, None)
options.out.mkdir(parents=True, exist_ok=True)
for subject in [options.only] if options.only else SUBJECTS:
    with TemporaryDirectory() as folder:
        example.copy_to(site := Path(folder) / "site")
        taken = SUBJECTS[subject](site)
    for name, png in taken.items():
        (file := options.out / f"{subject}-{name}.png").write_bytes(png)
        print(f"{file}: {len(png) // 1000} kB")

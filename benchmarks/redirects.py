"""What a large table of redirects adds to a run.

python -m benchmarks.redirects [--redirects 100000] [--airports 5000] [--rounds 7]
"""

import argparse
import csv
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measurement import hardware
from benchmarks.sites import Ours, change_one_row


class WithRedirects(Ours):
    def __init__(self, directory: Path, airports: int, redirects: int, host: str | None) -> None:
        super().__init__(directory, airports)
        with self.table.open(encoding="utf-8", newline="") as table:
            keys = [row["ident"] for row in csv.DictReader(table)]
        lines = (
            f"/old/{n // 1000}/{n}.php,airport/{keys[n % len(keys)]}\n" for n in range(redirects)
        )
        (directory / "redirects.csv").write_text("from,to\n" + "".join(lines), "utf-8")
        with (directory / "site.yaml").open("a", encoding="utf-8") as settings:
            settings.write("redirects: redirects.csv\n")
            settings.write(f"destination: {{host: {host}}}\n" if host else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--redirects", type=int, default=100_000)
    parser.add_argument("--airports", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        sizes = options.airports, options.redirects
        sites = {
            "none": Ours(Path(scratch, "none"), options.airports),
            "nginx": WithRedirects(Path(scratch, "nginx"), *sizes, "nginx"),
            "stubs": WithRedirects(Path(scratch, "stubs"), *sizes, None),
        }
        _report("First build", {name: [site.build().seconds] for name, site in sites.items()})
        rules = (sites["nginx"].directory / "public/seo-pipeline/nginx.conf").read_text("utf-8")
        assert rules.count("return 301") == options.redirects
        for work in ("Unchanged run", "One changed row"):
            seconds: dict[str, list[float]] = {name: [] for name in sites}
            for number in range(options.rounds):
                for name, site in list(sites.items())[:: -1 if number % 2 else 1]:
                    if work == "One changed row":
                        change_one_row(site.table, number + 1)
                    seconds[name].append(site.build().seconds)
            _report(work, seconds)


def _report(work: str, seconds: dict[str, list[float]]) -> None:
    took = {name: median(times) for name, times in seconds.items()}
    plain = took.pop("none")
    added = (f"{name} {own - plain:+.2f} s ({own / plain:.2f}x)" for name, own in took.items())
    print(f"{work}: {plain:.2f} s without redirects; {', '.join(added)}", flush=True)


if __name__ == "__main__":
    main()

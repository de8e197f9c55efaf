"""The whole site's story, from release 0.2.0 on: it uses the features that `story` does not."""

import json

from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.search_files import MEASURES
from seo_pipeline_tests.support.whole_site import country_pages

BACKUP = "atlas.ledger"
STAGING = "--env", "staging"
EXPLAINED = [
    *("_home/page", "about/page@de", "country/AT", "country/LU@de", "airport/ELLX@de"),
    *("airport/EDDM@de", "airport/EDDW", "airport/EDFM", "airport/LOWI@de"),
    *("airport/LOWG", "airport/LOWL"),
]
_AGEING = {"days_live", "is_stale", "is_overdue"}
_WORDING = {"reason"}


class Operator:
    """Runs a site's commands with `--json`, and keeps each one's words and report."""

    def __init__(self, site):
        self.site, self.reports = site, []

    def __call__(self, name, *words, code=0):
        done = command(self.site, *name.split(), *words, "--json")
        assert done.code == code, (name, words, done)
        self.reports.append((name, report := json.loads(done.out)))
        return report["sites"]["atlas"] if "sites" in report else report


def live_through(site, do):
    """Ends at rest, with a backup of that."""
    do("plan")
    do("run", *STAGING)
    do("review approve", *country_pages("country/LU@de"), *STAGING)
    do("review reject", "country/LU@de", "--reason", "Too vague", *STAGING)
    do("run", *STAGING)
    do("run")
    do("review edit", "airport/EDDM@de", "--section", "guide.faq.0.answer=Per **Bahn**.")
    site.change_airports()
    site.write_figures()
    do("search sync")
    do("plan")
    do("run")
    do("rollback", "airport/LOWI@de")
    do("run")
    do("run", *STAGING)
    do("audit")
    do("ledger backup", site.directory / BACKUP)


def seen_by_people(do):
    """What the commands say of the site, less what time or a new wording may change."""
    seen = {"search": do("search report")}
    for name, where in (("production", ()), ("staging", STAGING)):
        status = do("status", *where)
        seen[name] = {
            "status": {key: status[key] for key in ("mode", "published", "jobs", "last_deploy")},
            "pages": do("pages list", *where),
            "review": do("review list", *where),
            "deploys": do("deploys list", *where),
            "explained": {page: do("explain", page, *where) for page in EXPLAINED},
        }
    return _lasting(seen)


def _lasting(value):
    if isinstance(value, dict):
        return {key: _lasting(own) for key, own in value.items() if key not in _AGEING | _WORDING}
    return list(map(_lasting, value)) if isinstance(value, list) else value


def use_the_other_commands(site, do):
    """Go on from the story's end, only so that each report's fields are seen."""
    do("review show", "country/LU@de")
    do("review regenerate", "country/LU@de")
    do("jobs list")
    do("jobs show", "country/LU@de")
    do("jobs cancel", "country/LU@de")
    do("jobs retry", "country/LU@de")
    do("try", "airport", "--rows", "1")
    do("locales extract")
    do("adopt", "--dry-run")
    export = f"Top pages,{MEASURES}\n{site.base_url}/austria/,1,10,10%,3\n"
    do("search import", site.write("Pages.csv", export))
    do("pause", "--reason", "A check")
    do("unpublish", "airport/EBAW")
    do("status")
    do("resume", "--ramp", "0s")
    do("release", "--all")
    do("deploy")
    (site.public / "feed.xml").unlink()
    do("audit", code=1)
    site.rows = [row for row in site.rows if row["iso_country"] != "DK"]
    site.config["publishing"] = {"change_guard": {"removed": 0.01}}
    site.save()
    do("run", "--until", "draft", code=3)
    do("status")
    do("confirm")
    do("ledger restore", site.directory / BACKUP, "--replace")

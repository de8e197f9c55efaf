"""The command `adopt`."""

from pathlib import Path

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import report_sites, say, say_lines
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations import adoption

_ABSENT_LISTED = 20


def adopt(
    shared: options.Deciding,
    dry_run: bool = Option(False, "--dry-run", help="Only list what it would do."),
    originals: Path | None = Option(
        None, metavar="DIR", help="Write the replaced files here instead."
    ),
) -> None:
    """Take over the pages that the destination holds.

    The next run replaces them. They may be another tool's, or your own after their ledger was lost.
    It works on a directory, S3 and WordPress, and writes and deletes nothing there. Each line says:

    - `replace`: a page, a redirect or a file of the site asks for this URL.
    - `leave`: no row asks for it. It stays, but is in none of our sitemaps.
    - `add`: this row has no page there yet.

    An old page stays up until its replacement has passed its checks. If it changes meanwhile, it is
    left alone until you adopt again. Adopt again after a change of a type's name or key.

    The ledger keeps all that was listed as `replace`. `--originals` writes those files into a new
    folder and adopts nothing. A WordPress post is written as JSON.
    """
    if originals and dry_run:
        raise InputError("give --dry-run or --originals, not both")
    with shared.open(create=not (dry_run or originals)) as workspace:
        if originals:
            counts = {}
            for site in workspace.sites:
                folder = originals / site.config.name if workspace.sites[1:] else originals
                written = adoption.write_originals(workspace, site, folder)
                counts[site.config.name] = {"originals": written}
            return report_sites(counts, shared.json, _show_originals)
        sites = {
            site.config.name: adoption.adopt(workspace, site, shared.person, dry_run=dry_run)
            for site in workspace.sites
        }
    report_sites(sites, shared.json, _show_adopted)


def _show_originals(name: str, written: dict[str, int]) -> None:
    say(f"{name}: wrote {plural(written['originals'], 'original')}")


def _show_adopted(name: str, site: adoption.Adopted) -> None:
    lines = [f"  replace  {one['path']}  {one['page'] or ''}".rstrip() for one in site["replaced"]]
    lines += [f"  leave    {path}  matches no row" for path in site["unmatched"]]
    lines += [f"  add      {page}  is not there" for page in site["absent"][:_ABSENT_LISTED]]
    if (more := len(site["absent"]) - _ABSENT_LISTED) > 0:
        lines.append(f"  add      and {more:,} more")
    if lines:
        say_lines("\n".join(map(plain, lines)))
    found = [
        f"{plural(len(site['replaced']), 'file')} of another tool",
        f"{plural(site['own_pages'], 'page')} of seo-pipeline's",
        plural(site["redirects"], "redirect"),
    ]
    say(f"{name}: {'would adopt' if site['dry_run'] else 'adopted'} {', '.join(found)}", "bold")
    if site["unmatched"]:
        say(f"  {plural(len(site['unmatched']), 'page')} that no row asks for will be left alone.")
    matched = site["own_pages"] or any(one["page"] for one in site["replaced"])
    if site["unmatched"] and site["absent"] and not matched:
        say("  If they are these rows' pages, check `url` and `urls.trailing_slash`.", "yellow")
    if not site["dry_run"]:
        say("  Nothing was written. `seo-pipeline run` replaces the pages.")
    if site["replaced"] and not site["dry_run"]:
        say("  `seo-pipeline adopt --originals DIR` gives the other tool's files back.")

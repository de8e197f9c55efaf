"""A site as another tool wrote it, for the rows of a `TestProject`."""

from seo_pipeline_tests.support.steps import configure_towns, without_regions


def write_old_site(project):
    """Write a page at /x/ID.php for each row, and ask for the same URLs. Return the files."""
    files = {
        f"x/{row['id']}.php": f"<html><title>{row['name']}</title><h1>Old {row['name']}</h1></html>"
        for row in project.rows
    }
    files |= {
        "index.html": "<html><h1>The old home</h1></html>",
        "robots.txt": "User-agent: *\n",
        "about.html": "<html><h1>About us</h1></html>",
        "contact.php": "<?php echo 6 * 7; // a secret",
    }
    for name, text in files.items():
        project.write(f"public/{name}", text)
    without_regions(project)
    project.config["urls"] = {"trailing_slash": "keep"}
    configure_towns(project, url="/x/{{ row.id }}.php")
    return {name: text.encode() for name, text in files.items()}

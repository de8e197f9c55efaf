"""The console's routes. Only a POST changes anything, and no request runs a stage.

The sites are those of the workspace that it was built with, so a new one needs a restart.
"""

from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from seo_pipeline.console import (
    controls,
    edit_form,
    history,
    login,
    metrics,
    overview,
    pages,
    previews,
    review,
    search,
)
from seo_pipeline.console.access import Guard
from seo_pipeline.console.visit import Settings, endpoint
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.workspace import Workspace

ROUTES = [
    ("GET", "/", overview.sites),
    ("GET", "/metrics", metrics.metrics),
    ("GET", "/login", login.form),
    ("POST", "/login", login.log_in),
    ("POST", "/logout", login.log_out),
    ("POST", "/reviewer", login.rename),
    ("GET", "/sites/{site}/", overview.screen),
    ("GET", "/sites/{site}/plan", controls.plan),
    ("POST", "/sites/{site}/plan", controls.confirm),
    ("GET", "/sites/{site}/pause", controls.pause_form),
    ("POST", "/sites/{site}/pause", controls.pause_or_resume),
    ("GET", "/sites/{site}/untranslated", overview.untranslated),
    ("GET", "/sites/{site}/pages", pages.listing),
    ("GET", "/sites/{site}/pages.csv", pages.export),
    ("GET", "/sites/{site}/pages/{page}", history.history),
    ("POST", "/sites/{site}/pages/{page}/release", search.release),
    ("GET", "/sites/{site}/search", search.screen),
    ("GET", "/sites/{site}/review", review.listing),
    ("POST", "/sites/{site}/review", review.decide_many),
    ("GET", "/sites/{site}/review/{page}", review.one_page),
    ("POST", "/sites/{site}/review/{page}", review.decide_one),
    ("POST", "/sites/{site}/review/{page}/result", edit_form.result),
    ("GET", "/sites/{site}/browse", previews.browser),
    ("GET", "/sites/{site}/revision/{page}", previews.revision),
    ("GET", "/sites/{site}/preview/{path:path}", previews.file),
]


def build(
    workspace: Workspace, by: str, dagster_url: str | None = None, token: str | None = None
) -> ASGIApp:
    if dagster_url and not dagster_url.startswith(("http://", "https://")):
        raise InputError(f"--dagster-url must start with http:// or https://, not {dagster_url!r}")
    routes = [Route(path, endpoint(screen), methods=[verb]) for verb, path, screen in ROUTES]
    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app = Starlette(routes=[*routes, static])
    app.state.settings = Settings(workspace, by, dagster_url and dagster_url.rstrip("/"), token)
    return Guard(app, token)

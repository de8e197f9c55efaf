"""Finding out what a WordPress site is like, and naming what would keep a write from working."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.destinations.wordpress.client import Client, Failed, Write
from seo_pipeline.destinations.wordpress.fields import check_known
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.wording import suggest

PLUGIN_VERSION = 2
BLOCKS_ROUTE = "/wp/v2/blocks"

_FRESH_FOR = 60.0
_NEEDED = ("create_posts", "publish_posts", "edit_published_posts", "delete_published_posts")


@dataclass(frozen=True)
class Profile:
    home: str
    route: str
    """The REST route of the post type's collection."""
    hierarchical: bool
    batches: bool
    plugin: int
    """This is the version of our plugin, or 0 if there is none."""
    keeps_owner: bool
    unfiltered_html: bool
    schema: dict[str, Any]
    """The post type's fields."""

    @property
    def has_current_plugin(self) -> bool:
        return self.plugin == PLUGIN_VERSION

    def save(self, post_id: int | None, body: Mapping[str, Any]) -> Write:
        """Return the request that updates this post, or with no id creates one."""
        return Write("POST", self.route + (f"/{post_id}" if post_id else ""), body)

    def delete(self, post_id: int, *, for_good: bool) -> Write:
        return Write("DELETE", f"{self.route}/{post_id}", {"force": True} if for_good else {})


recent: dict[str, tuple[float, Profile]] = {}
"""A destination is opened anew for each turn, and a preflight takes several requests."""


def profile_of(client: Client) -> Profile:
    key = digest_of([client.settings.model_dump(mode="json"), client.password])
    if key not in recent or client.clock.monotonic() > recent[key][0]:
        profile = _examine(client)
        recent[key] = client.clock.monotonic() + _FRESH_FOR, profile
    return recent[key][1]


def _examine(client: Client) -> Profile:
    settings = client.settings
    user = _user(client)
    index = client.get("/", _fields="home,namespaces")
    types = client.get("/wp/v2/types", context="edit")
    name = settings.post_type
    if name not in types:
        visible = client.get("/wp/v2/types")
        if name in visible:
            raise DestinationError(f"the WordPress user {settings.username} may not edit {name}s")
        raise DestinationError(
            f"WordPress has no post type {name!r} in its REST API (a custom type needs "
            f"show_in_rest); {suggest(name, visible)}"
        )
    post_type, can = types[name], user["capabilities"]
    if not post_type.get("viewable", True):
        raise DestinationError(f"the post type {name!r} is not public, so its posts have no URLs")
    needed = {post_type["capabilities"][action] for action in _NEEDED}
    # A network's super admin may do everything, and has none of it listed.
    if lacking := sorted(right for right in needed if not can.get(right) and any(can.values())):
        cause = f"the WordPress user {settings.username} lacks {', '.join(lacking)}"
        raise DestinationError(f"{cause}; use an editor")
    if settings.under and settings.under.strip("/") and not post_type["hierarchical"]:
        raise DestinationError(f"destination.under needs parents, and a {name} cannot have one")
    route = f"/{post_type.get('rest_namespace') or 'wp/v2'}/{post_type['rest_base']}"
    options = client.get(route, _method="OPTIONS")
    schema = options["schema"]["properties"]
    for field, feature in (("title", "title"), ("content", "editor")):
        if field not in schema:
            raise DestinationError(f"the post type {name!r} must support {feature!r}")
    check_known(settings.fields, schema, name)
    versions = range(1, PLUGIN_VERSION + 1)
    return Profile(
        home=index["home"].rstrip("/"),
        route=route,
        hierarchical=post_type["hierarchical"],
        batches=any(endpoint.get("allow_batch") for endpoint in options["endpoints"]),
        plugin=max((n for n in versions if f"seo-pipeline/v{n}" in index["namespaces"]), default=0),
        keeps_owner=_may_save_blocks(client, types, can),
        unfiltered_html=bool(can.get("unfiltered_html")),
        schema=schema,
    )


def _may_save_blocks(client: Client, types: dict[str, Any], can: dict[str, bool]) -> bool:
    if "wp_block" not in types:
        return False
    if any(can.values()) and not can.get(types["wp_block"]["capabilities"]["create_posts"]):
        return False
    try:  # security plugins close routes one by one
        client.get(BLOCKS_ROUTE, context="edit", per_page=1, _fields="id")
    except Failed as failure:
        if failure.transient:
            raise
        return False
    return True


def _user(client: Client) -> Any:
    """Public reads succeed with no valid password, so ask who we are."""
    settings = client.settings
    try:
        return client.get("/wp/v2/users/me", context="edit", _fields="id,capabilities")
    except Failed as failure:
        if failure.status == 404:
            cause = f"there is no WordPress REST API at {settings.url}; check destination.url"
            raise DestinationError(cause) from None
        if failure.status != 401:
            raise
        refusal = failure
    try:
        offered = client.get("/", signed=False, _fields="authentication").get("authentication")
    except Failed:
        raise refusal from None
    if "application-passwords" not in (offered or ()):
        raise DestinationError(
            f"application passwords are off at {settings.url}: WordPress takes them only over "
            "https or where WP_ENVIRONMENT_TYPE is local, and a security plugin can disable them"
        )
    raise DestinationError(
        f"WordPress did not accept the user {settings.username} with the password in "
        f"{settings.password_env}. It must be an application password (Users > Profile), and the "
        "web server must pass the Authorization header to PHP"
    )

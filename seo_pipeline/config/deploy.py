"""The `deploy:` block of `site.yaml`: batching, hooks and IndexNow."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from seo_pipeline.config.values import (
    Argument,
    Count,
    Duration,
    SettingError,
    Settings,
    Text,
    Variable,
)

HookEvent = Literal["deploy", "live", "paused", "held", "dead_lettered"]

_DEFAULT_TIMEOUTS = {"command": 600.0, "webhook": 30.0}


def _a_list(example: str) -> BeforeValidator:
    def check(value: object) -> object:
        if not isinstance(value, list):
            raise ValueError(f"must be a list, such as {example}")
        return value

    return BeforeValidator(check)


def _http_url(text: str) -> str:
    try:
        return str(AnyHttpUrl(text))
    except ValidationError:
        raise ValueError("must be an http:// or https:// URL") from None


class Hook(Settings):
    kind: Literal["command", "webhook"]
    """Whether to run a program or POST to a URL.

    Either gets JSON with `event`, `site`, `deploy_id`, and the URLs that were `added`, `changed`
    and `removed`. Those are all whose bytes changed, so they are enough to purge a CDN. A hook can
    be called twice with one idempotency key: the deploy's id, with `-live` added for the `live`
    event.
    """
    argv: Annotated[list[Argument], _a_list("[rsync, -a, public/, /srv/site/]")] = []
    """A command's program and arguments, as a list. No shell reads them.

    It runs in the site's folder, with the JSON on standard input, and succeeds with exit code 0. It
    gets `SEO_PIPELINE_DEPLOY_ID`, `SEO_PIPELINE_EVENT`, `SEO_PIPELINE_SITE` and
    `SEO_PIPELINE_IDEMPOTENCY_KEY`.
    """
    url_env: Variable | None = None
    """The variable that holds a webhook's URL.

    The POST has an `Idempotency-Key` header, and succeeds with a 2xx. Redirects are not followed.
    The URL is kept out of logs, errors, the ledger and Dagster.
    """
    events: Annotated[list[HookEvent], _a_list("[deploy, live]")] = ["deploy"]
    """When it is called.

    `deploy` hooks run in order, and the deploy is live once they have succeeded. `live` hooks run
    after that.

    The others are alerts. One call covers all such events since the last, with `text`, their
    `count`, the first 100 `items`, and `alert_id` as its idempotency key. Alerts are sent even
    while the site is paused. One that fails is tried again, and changes no exit code.
    """
    timeout: Annotated[Duration, Field(gt=0)] | None = None
    """Its time limit. Default: `10m`, or `30s` for a webhook.

    It is how long a command may run, or a webhook stay silent. A command's process group is then
    killed.
    """

    @property
    def time_limit(self) -> float:
        return self.timeout or _DEFAULT_TIMEOUTS[self.kind]

    @property
    def label(self) -> str:
        """Safe to show: arguments may hold secrets."""
        return self.url_env or self.argv[0]

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "command":
            if self.url_env:
                raise SettingError("belongs to a webhook, not to a command", "url_env")
            if not (self.argv and self.argv[0].strip()):
                raise SettingError("a command needs a program and its arguments", "argv")
        elif self.argv:
            raise SettingError("belongs to a command, not to a webhook", "argv")
        elif not self.url_env:
            raise SettingError("a webhook needs the variable that holds its URL", "url_env")
        if not self.events:
            raise SettingError("needs at least one event", "events")
        return self


class IndexNow(Settings):
    key_env: Variable
    """The variable that holds the key.

    Each deploy writes the key to `/{key}.txt`. After a change of key, delete the old file yourself.
    IndexNow can take hours to verify a new key; pages are kept meanwhile, and sent again for 24
    hours.
    """
    endpoint: Annotated[Text, AfterValidator(_http_url)] = "https://api.indexnow.org/indexnow"
    """Where URLs are sent."""


class DeploySettings(Settings):
    batch_size: Count = Field(500, ge=1)
    """A deploy is due when this many pages wait."""
    max_wait: Duration = 300
    """Or when the oldest change has waited this long."""
    min_interval: Duration = 60
    """But not this soon after the last. `run` and `deploy` ignore all three."""
    confirm_live: bool = False
    """Fetches a release marker from `base_url` before calling a deploy live.

    Use it when a hook only queues a build. Each deploy writes its id to
    `/seo-pipeline/release.json`. After the hooks, that is fetched for `queue.backoff.max`, and at
    least `queue.max_attempts` times. WordPress, exports and a class with `holds_files = False`
    refuse it.
    """
    hooks: Annotated[list[Hook], _a_list("[{kind: webhook, url_env: HOOK_URL}]")] = []
    """A list of commands and webhooks to call.

    A new hook is first called with the next change, so copy a site that is already built to its
    host once yourself. A failed deploy resumes from the hook that failed. Editing a hook that had
    succeeded makes it and those after it run again.
    """
    indexnow: IndexNow | None = None
    """Announces changed pages to IndexNow.

    Once a deploy is live, the pages that were added, moved or removed or whose content changed are
    sent, 10,000 to a call. New links, a new layout, sitemaps, and new pages with `noindex` or a
    `canonical` are not. WordPress, exports and a class with `holds_files = False` refuse it.
    """

    def hooks_for(self, event: str) -> list[tuple[int, Hook]]:
        """The hooks that ask for an event, each with its place in `hooks`, from 1."""
        return [(index, hook) for index, hook in enumerate(self.hooks, 1) if event in hook.events]

    @property
    def secret_variables(self) -> list[str]:
        names = [hook.url_env for hook in self.hooks if hook.url_env]
        return [*names, self.indexnow.key_env] if self.indexnow else names

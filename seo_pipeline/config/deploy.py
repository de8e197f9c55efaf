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
    variable_name,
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


_NOT_A_NAME = "must be the name of an environment variable, not its value"
Variable = Annotated[Text, variable_name(_NOT_A_NAME)]


class Hook(Settings):
    kind: Literal["command", "webhook"]
    argv: Annotated[list[Argument], _a_list("[rsync, -a, public/, /srv/site/]")] = []
    url_env: Variable | None = None
    events: Annotated[list[HookEvent], _a_list("[deploy, live]")] = ["deploy"]
    timeout: Annotated[Duration, Field(gt=0)] | None = None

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
    endpoint: Annotated[Text, AfterValidator(_http_url)] = "https://api.indexnow.org/indexnow"


class DeploySettings(Settings):
    batch_size: Count = Field(500, ge=1)
    max_wait: Duration = 300
    min_interval: Duration = 60
    confirm_live: bool = False
    hooks: Annotated[list[Hook], _a_list("[{kind: webhook, url_env: HOOK_URL}]")] = []
    indexnow: IndexNow | None = None

    def hooks_for(self, event: str) -> list[tuple[int, Hook]]:
        """The hooks that ask for an event, each with its place in `hooks`, from 1."""
        return [(index, hook) for index, hook in enumerate(self.hooks, 1) if event in hook.events]

    @property
    def secret_variables(self) -> list[str]:
        names = [hook.url_env for hook in self.hooks if hook.url_env]
        return [*names, self.indexnow.key_env] if self.indexnow else names

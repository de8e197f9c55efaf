"""Language models: where each is, its limits and its prices."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from seo_pipeline.config.values import (
    Count,
    Duration,
    JsonObject,
    PlainUrl,
    SettingError,
    Settings,
    Text,
    Variable,
    added_later,
)

_FLEX_TIMEOUT = "15m"
_REFUSED_OPTIONS = {
    "model temperature timeout base_url": "it is a setting of the model; put it beside `options`",
    "messages prompt system": "a section's `prompt` and `system` give the messages",
    "max_tokens max_completion_tokens max_output_tokens max_new_tokens n_predict": (
        "a section's `max_tokens` sets the limit, on which the budget relies"
    ),
    "response_format output_format json_schema": "a section's `fields` set the reply's format",
    "stream stream_options": "replies are read whole",
    "n best_of": "one reply is used, and all would be paid for",
    "tools tool_choice functions function_call": "a reply must be text, and no tool is run",
    "extra_body": "options are the request's body already; move its keys up",
    "api_key authorization headers extra_headers": (
        "options go into the request's body and are stored; name a key's variable in `api_key_env`"
    ),
}
_BOOKKEEPING_OPTIONS = {
    *("service_tier", "speed", "inference_geo", "keep_alive", "usage"),
    *("user", "safety_identifier", "session_id", "metadata", "store"),
    *("cache_control", "cache_prompt", "cache_salt"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
}
"""These change how a call is served, billed or logged, and not what it says."""


class Limits(Settings):
    requests_per_minute: float | None = Field(None, gt=0)
    """The quota of calls.

    Calls are paced evenly at 98% of it. A lower limit in the provider's headers is used instead.
    """
    tokens_per_minute: float | None = Field(None, gt=0)
    """The quota of tokens."""
    concurrent_requests: Count = Field(16, ge=1, le=1000)
    """Calls in flight.

    To use a quota fully, allow twice the requests a second times the seconds that a reply takes.
    """
    concurrent_requests_per_worker: Count | None = Field(None, ge=1)
    """Calls in flight from one step.

    It bounds the step's threads, and the calls that its death wastes.
    """
    reserve: float = Field(0.1, ge=0, lt=1)
    """The quota's share kept for retries and people's requests."""
    burst: Count = Field(1, ge=1)
    """Calls that may go at once after a lull."""


class Prices(Settings):
    input: float = Field(0, ge=0)
    """For prompts."""
    output: float = Field(0, ge=0)
    """For replies."""
    cached_input: Annotated[float, Field(ge=0)] | None = added_later(None)
    """For cache reads. Default: `input`."""
    cache_write: Annotated[float, Field(ge=0)] | None = added_later(None)
    """For cache writes. Default: `input`."""

    def of(
        self, input_tokens: float, output_tokens: float, cached: float = 0, cache_written: float = 0
    ) -> float:
        """Price a call. The tokens read from the cache and written to it are part of the input."""
        cost = (input_tokens - cached - cache_written) * self.input + output_tokens * self.output
        for tokens, price in ((cached, self.cached_input), (cache_written, self.cache_write)):
            cost += tokens * (self.input if price is None else price)
        return cost / 1e6

    def at_most(self, input_tokens: float, output_tokens: float) -> float:
        """Price a call whose input is all of the dearest kind."""
        dearest = max(self.input, self.cached_input or 0, self.cache_write or 0)
        return (input_tokens * dearest + output_tokens * self.output) / 1e6


class Model(Settings):
    provider: Literal["openai", "anthropic"]
    """The protocol. `openai` serves any compatible server."""
    model: Text
    """The provider's name for it."""
    base_url: PlainUrl | None = None
    """Where to send requests. Default: the provider's."""
    api_key_env: Variable | None = None
    """The variable that holds the key. Default: the provider's usual one.

    That is `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`, and only at the provider's own address. Keys
    reach no log, ledger or Dagster record.
    """
    temperature: float | None = Field(None, ge=0)
    """The sampling temperature. Default: the provider's."""
    timeout: Duration = Field(120, gt=0)
    """For one request.

    With `service_tier: flex` in `options`, the default is `15m`.
    """
    limits: Limits = Limits()
    """Shared by all processes."""
    price_per_million_tokens: Prices = Prices()
    """Prices, for estimates and the cap."""
    max_spend_per_day: float | None = Field(None, ge=0)
    """A cap on the day's spend. It needs prices.

    A call is sent only if it and the calls in flight, at their longest, fit under it. Reaching it
    stops the model until midnight in the site's `timezone`. Its pages wait as `pending`, and `run`
    does not fail for that. A call that timed out or broke off counts as the most that it could
    cost.
    """
    options: JsonObject = added_later({})
    """More keys for the request's body, such as `{reasoning_effort: low}`.

    A change buys sections again, except to keys that do not shape a reply, such as `service_tier`,
    `user`, `metadata`, `store` and cache keys. Keys that the pipeline sets or cannot work with,
    such as `messages`, `max_tokens`, `stream`, `n` and `tools`, are refused. Options are stored, so
    put no secret in them.
    """

    def __hash__(self) -> int:
        return hash((self.provider, self.model, self.base_url))  # options cannot be hashed

    @model_validator(mode="before")
    @classmethod
    def _flex_is_slow(cls, given: Any) -> Any:
        """Fill in the timeout now, as a snapshot cannot tell a default from a choice."""
        match given:
            case {"options": {"service_tier": "flex"}} if given.get("timeout") is None:
                return given | {"timeout": _FLEX_TIMEOUT}
        return given

    @field_validator("options")
    @classmethod
    def _options_are_free_to_set(cls, options: dict[str, Any]) -> dict[str, Any]:
        for keys, reason in _REFUSED_OPTIONS.items():
            for key in keys.split():
                if key in options:
                    raise SettingError(f"{key} cannot be an option: {reason}", key)
        output = options.get("output_config", {})
        if not isinstance(output, dict):
            raise SettingError("must be a mapping, such as {effort: low}", "output_config")
        if "format" in output:
            cause = "format cannot be an option: a section's `fields` set the reply's format"
            raise SettingError(cause, "output_config", "format")
        return options

    @model_validator(mode="after")
    def _spend_needs_prices(self) -> Self:
        if self.max_spend_per_day is not None and not self.price_per_million_tokens.at_most(1, 1):
            raise ValueError("max_spend_per_day needs price_per_million_tokens")
        return self

    @property
    def voice(self) -> tuple[object, ...]:
        """The settings that shape a reply. A change to any other buys nothing again."""
        voice = self.provider, self.model, self.temperature
        shaping = {key: self.options[key] for key in self.options.keys() - _BOOKKEEPING_OPTIONS}
        return (*voice, json.dumps(shaping, sort_keys=True)) if shaping else voice

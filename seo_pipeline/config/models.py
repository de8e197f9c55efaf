"""Language models: where each is, its limits and its prices."""

from typing import Literal, Self

from pydantic import Field, model_validator

from seo_pipeline.config.values import Count, Duration, Settings, Text


class Limits(Settings):
    requests_per_minute: float | None = Field(None, gt=0)
    tokens_per_minute: float | None = Field(None, gt=0)
    concurrent_requests: Count = Field(16, ge=1, le=1000)
    concurrent_requests_per_worker: Count | None = Field(None, ge=1)
    reserve: float = Field(0.1, ge=0, lt=1)
    burst: Count = Field(1, ge=1)


class Prices(Settings):
    input: float = Field(0, ge=0)
    output: float = Field(0, ge=0)

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class Model(Settings):
    provider: Literal["openai", "anthropic"]
    model: Text
    base_url: str | None = Field(None, pattern=r"^https?://[^@?#\s]+$")
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    temperature: float | None = Field(None, ge=0)
    timeout: Duration = Field(120, gt=0)
    limits: Limits = Limits()
    price_per_million_tokens: Prices = Prices()
    max_spend_per_day: float | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _spend_needs_prices(self) -> Self:
        if self.max_spend_per_day is not None and self.price_per_million_tokens == Prices():
            raise ValueError("max_spend_per_day needs price_per_million_tokens")
        return self

    @property
    def voice(self) -> tuple[object, ...]:
        """The settings that shape a reply. A change to any other buys nothing again."""
        return self.provider, self.model, self.temperature

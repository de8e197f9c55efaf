"""One page's sections. Each can be asked for once those that its prompt prints are written."""

from collections.abc import Container, Mapping
from contextlib import suppress
from functools import cached_property, partial

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import replies
from seo_pipeline.content.payload import Context
from seo_pipeline.content.replies import Parts
from seo_pipeline.content.templates.filters.facts import facts
from seo_pipeline.content.templates.page_templates import PageTemplates, Prompt
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import PageError
from seo_pipeline.llm.limiter.calls import SectionRequest


class SectionChain:
    """It raises `PageError` for a prompt that cannot be filled in."""

    def __init__(
        self,
        config: SiteConfig,
        type_name: str,
        templates: PageTemplates,
        context: Context,
        former: Context | None = None,
    ) -> None:
        """Give `context` every ref, or publishing a ref would pay for the page again.

        `former` has its rows as they once were: in another order, or with their translations.
        """
        self._config, self._type_name, self._templates = config, type_name, templates
        self._sections = config.types[type_name].sections
        self._context = context
        self.needs = templates.section_reads.needs
        first = [name for name, needs in self.needs.items() if not needs]
        self.requests = {
            name: self._request(name, templates.prompt(name, context)) for name in first
        }
        """These are the requests that are known so far, by section."""
        self.written: dict[str, Parts] = {}
        self._former: dict[str, SectionRequest] = {}
        self._displaced: dict[str, SectionRequest] = {}
        if former:
            with suppress(PageError):
                prompts = {name: templates.prompt(name, context | former) for name in first}
                self._former = {name: self._request(name, prompts[name]) for name in first}

    @property
    def keys(self) -> set[str]:
        """These are the keys under which its replies may be stored, as far as they are known."""
        return {request.key for request in (*self.requests.values(), *self._former.values())}

    @property
    def missing(self) -> list[SectionRequest]:
        return [request for name, request in self.requests.items() if name not in self.written]

    @property
    def parts(self) -> Parts:
        written = (self.written.get(name, {}) for name in self._sections)
        return {part: text for parts in written for part, text in parts.items()}

    def is_awaited(self, section: str) -> bool:
        return any(section in needs for needs in self.needs.values())

    def keep_bought(self, usable: Container[str], stored: Container[str]) -> None:
        """Keep the sections that were bought for the former rows, rather than buy them again."""
        for name, old in self._former.items():
            if old.key in usable and self.requests[name].key not in stored:
                self._displaced[name], self.requests[name] = self.requests[name], old
        self._former = {}

    @property
    def new_keys(self) -> dict[str, str]:
        """By the key of each reply that was kept, this has the key to store it under from now."""
        return {self.requests[name].key: own.key for name, own in self._displaced.items()}

    def take(self, texts: Mapping[str, str]) -> None:
        """Take the replies that it misses from these, by key, and ask for what follows."""
        for name, request in self.requests.items():
            if name not in self.written and request.key in texts:
                shape = self._sections[name].shape
                self.written[name] = replies.parts_of(name, shape, texts[request.key])
        for name, needs in self.needs.items():
            if name not in self.requests and all(need in self.written for need in needs):
                prompt = self._templates.prompt(name, self._context, self.parts)
                self.requests[name] = self._request(name, prompt)

    @cached_property
    def outlines(self) -> dict[str, SectionRequest]:
        """These are all its requests, with the sections that they print left blank.

        Their keys change only with the facts and settings behind them.
        """
        return self._outlines(self.requests)

    @property
    def new_outlines(self) -> dict[str, SectionRequest]:
        """These are its outlines once the replies that it kept have their `new_keys`."""
        return self._outlines(self.requests | self._displaced)

    def _outlines(self, requests: Mapping[str, SectionRequest]) -> dict[str, SectionRequest]:
        found: dict[str, SectionRequest] = {}
        for name, needs in self.needs.items():
            found[name] = self._request(name, self._blank(name)) if needs else requests[name]
            if needs:
                keys = [found[section].key for section in (name, *needs)]
                found[name] = found[name]._replace(key=digest_of(keys))
        return {name: found[name] for name in self._sections}

    def _blank(self, name: str) -> Prompt:
        try:
            return self._templates.prompt(name, self._context)
        except PageError:  # it needs real text, so any cell is taken to be behind it
            return Prompt(facts(self._context["row"]), None)

    def _request(self, name: str, filled_in: Prompt) -> SectionRequest:
        section, (prompt, system) = self._sections[name], filled_in
        asked = [self._config.models[section.model].voice, section.max_tokens, prompt]
        schema = replies.schema_of(section.shape)
        if system or schema:  # a plain request keeps the key that it has always had
            asked += system, schema
        place = ".".join(map(str, self._config.keys_of(self._type_name)))
        return SectionRequest(
            name,
            digest_of(asked),
            section.model,
            prompt,
            section.max_tokens,
            system,
            schema,
            accept=partial(replies.accepted, section.shape),
            limit_setting=f"{place}.sections.{name}.max_tokens",
        )

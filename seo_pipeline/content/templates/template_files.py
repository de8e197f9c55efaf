"""Reads a site's templates, and all that they bring in, into one snapshot."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from jinja2 import TemplateSyntaxError

from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.text import read_text
from seo_pipeline.content.locales.catalog_files import read_catalogs
from seo_pipeline.content.templates import syntax
from seo_pipeline.content.templates.sandbox import candidate_names, template_text
from seo_pipeline.domain.errors import InputError

_TOO_DEEP = "tags, brackets or operators are nested too deep"


def collect_templates(site: Site, project_directory: Path | None = None) -> dict[str, str]:
    """Text by name, for `sandbox.environment`: the templates, and the catalogs that translate them.

    Includes may reach the project folder (by default the site's) and the folders of the templates
    that `site.yaml` names.
    """
    named = list(_named_templates(site))
    folders = [project_directory or site.directory, site.directory]
    folders += [(site.directory / name).parent for name, _ in named]
    collector = _Collector(site, [_real(folder) for folder in folders])
    for name, keys in named:
        if not collector.exists(name):
            raise site.error(f"the template {site.directory / name} is not a file", *keys)
        collector.add(name, ())
    owners = [
        (
            site.config.keys_of(name),
            [*syntax.snippets(own), *syntax.list_snippets(own), *syntax.search_snippets(own)],
        )
        for name, own in site.config.declared_types.items()
    ]
    for owner, its_snippets in [*owners, (("destination",), [*syntax.field_snippets(site.config)])]:
        for snippet in its_snippets:
            try:
                syntax.check_filters(snippet.tree())
            except TemplateSyntaxError as error:
                cause = f"{snippet.keys[0]}: {error.message}"
                raise site.error(cause, *owner, *snippet.keys) from None
            except RecursionError:
                raise site.error(f"{snippet.keys[0]}: {_TOO_DEEP}", *owner, *snippet.keys) from None
            line = site.line_of(*owner, *snippet.keys)
            for inclusion in syntax.inclusions(snippet.tree()):
                collector.follow(inclusion, None, site.file, line, ())
    return collector.files | read_catalogs(site)


def _named_templates(site: Site) -> Iterator[tuple[str, tuple[str, ...]]]:
    config = site.config
    for type_name, page_type in config.declared_types.items():
        owner = config.keys_of(type_name)
        yield posixpath.normpath(page_type.template), (*owner, "template")
        for name, section in page_type.sections.items():
            for key, file in section.files.items():
                yield posixpath.normpath(file), (*owner, "sections", name, key)
    for keys, template in layout_templates(config).items():
        yield posixpath.normpath(template), keys


def layout_templates(config: SiteConfig) -> dict[tuple[str, ...], str]:
    """Name the templates that are rendered as a page is written, by the keys that give them."""
    named: dict[tuple[str, ...], str | None] = {("layout",): config.layout}
    for name, own in config.page_types.items():
        if own.children:
            named["page_types", name, "children", "template"] = own.children.template
    if config.home and config.home.children:
        named["home", "children", "template"] = config.home.children.template
    if config.home and not config.home.lists:
        named["home", "template"] = config.home.template
    if config.not_found:
        named["not_found", "template"] = config.not_found.template
    return {keys: template for keys, template in named.items() if template}


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_builtin(name: str) -> bool:
    return template_text({}, name) is not None


class _Collector:
    def __init__(self, site: Site, allowed_folders: list[Path]) -> None:
        self.files: dict[str, str] = {}
        self._directory = site.directory
        self._language = site.config.language
        self._allowed_folders = allowed_folders

    def exists(self, name: str) -> bool:
        return _is_builtin(name) or os.path.isfile(self._directory / name)

    def add(self, name: str, chain: tuple[str, ...]) -> None:
        """`chain` holds the templates that always lead to this one."""
        if name in self.files or _is_builtin(name):
            return
        file = self._directory / name
        self.files[name] = text = read_text(file, self._language)
        try:
            syntax.check_filters(syntax.parse(text))
            syntax.bare_environment().compile(text)
        except TemplateSyntaxError as error:
            raise InputError(str(error.message), file, error.lineno) from None
        except RecursionError:
            raise InputError(_TOO_DEEP, file) from None
        except SyntaxError as error:  # Jinja leaves a `break` outside a loop for Python to find.
            raise InputError(error.msg, file) from None
        for inclusion in syntax.inclusions(syntax.parse(text)):
            onward = (*chain, name) if inclusion.unconditional else ()
            self.follow(inclusion, name, file, inclusion.line, onward)

    def follow(
        self,
        inclusion: syntax.Inclusion,
        including: str | None,
        file: Path,
        line: int | None,
        chain: tuple[str, ...],
    ) -> None:
        if inclusion.names is None:
            cause = "a template's name must be quoted text; choose between several with `if`"
            raise InputError(cause, file, line)
        candidates = (c for name in inclusion.names for c in candidate_names(name, including))
        name = next(filter(self.exists, candidates), None)
        if name is None:
            if inclusion.optional:
                return
            names = " or ".join(map(repr, inclusion.names))
            cause = f"there is no template {names} in the site's folder or beside this file"
            raise InputError(cause, file, line)
        if name in chain:
            raise InputError(f"templates form a loop: {' > '.join((*chain, name))}", file, line)
        target = _real(self._directory / name)
        if not _is_builtin(name) and not any(map(target.is_relative_to, self._allowed_folders)):
            raise InputError(f"the template {name!r} is outside the project", file, line)
        self.add(name, chain)

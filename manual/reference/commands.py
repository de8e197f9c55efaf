"""The reference of the command line, from the Typer app."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from manual.reference.markdown import codes, heading, item, summary
from seo_pipeline.cli import app
from seo_pipeline.cli.output import EXIT_MEANINGS
from seo_pipeline.config.variables import VARIABLES

_INTRODUCTION = """# Commands

Each command's `--help` says more, and names its `--json` fields. `...` marks what may repeat."""


def page() -> Iterator[str]:
    commands = dict(_commands(get_command(app)))
    users = defaultdict(list)
    for name, command in commands.items():
        for parameter in command.params:
            users[_meaning(parameter, name)].append(name)
    shared = {meaning: names for meaning, names in users.items() if len(names) > 2}
    usual = {meaning for meaning, names in shared.items() if len(names) > len(commands) / 2}

    yield _INTRODUCTION
    yield heading("Shared options")
    for option, text, note in filter(usual.__contains__, shared):
        others = (name.split()[0] for name in commands if name not in shared[option, text, note])
        yield item(option, f"{text} Not for {codes(dict.fromkeys(others))}.", note)
    yield "\nWhere named:\n"
    yield from (item(*meaning) for meaning in shared if meaning not in usual)
    for name, command in commands.items():
        meanings = {_meaning(own, name): own for own in command.params}
        takes = [_name(own) for key, own in meanings.items() if key in shared.keys() - usual]
        yield heading(name)
        yield summary(command.help, f"the command {name}") + f" Takes {codes(takes)}." * bool(takes)
        if items := [item(*meaning) for meaning in meanings if meaning not in shared]:
            yield "\n" + "\n".join(items)
    yield heading("Exit codes")
    yield from (item(str(code), text) for code, text in EXIT_MEANINGS.items())
    yield heading("Environment variables")
    yield from (item(name, text) for name, text in VARIABLES.items())


def _commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _is_option(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "option")


def _name(parameter: Any) -> str:
    if _is_option(parameter):
        return str(parameter.opts[0])
    name = parameter.metavar if parameter.required else f"[{parameter.metavar}]"
    return f"{name}{'...' * (parameter.nargs == -1)}"


def _meaning(parameter: Any, command: str) -> tuple[str, str, str]:
    """Return its usage, purpose and default. Commands that agree in all three share it."""
    text = summary(parameter.help, f"{_name(parameter)} of {command}")
    if not _is_option(parameter):
        return parameter.metavar, text, ""
    note = "required" if parameter.required else f"`{parameter.default}`" * bool(parameter.default)
    value = "" if parameter.is_flag else f" {parameter.metavar}{'...' * parameter.multiple}"
    return _name(parameter) + value, text, note

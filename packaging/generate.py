"""Usage: generate.py WARPSIGHT METRIC-NAMES FOLDER. Writes the manual page and the bash and zsh completions."""

import re
import shlex
import sys
from pathlib import Path

from interface import Command, Option, entries, output, read_commands

TEMPLATES = Path(__file__).resolve().parent / "templates"


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)


def roff_paragraph(paragraph: str, heading: str) -> list[str]:
    """A heading over a list of terms, a usage line, an example or prose."""
    lines = paragraph.splitlines()
    found = entries(paragraph)
    if found and all(said for _, said in found):
        title = " ".join(line for line in lines if not line.startswith(" ")).rstrip(":")
        made = [f"{heading} {roff(title)}"] if title and title != "Options" else []
        for term, said in found:
            made += [".TP", rf"\fB{roff(term)}\fR", roff(said)]
        return made
    if lines[0].lower().startswith("usage: "):
        return [".PP", ".nf", *(rf"\fB{roff(line[len('Usage:'):].strip())}\fR" for line in lines), ".fi"]
    return [".PP", *(roff(line.strip()) for line in lines)]


def roff_help(text: str, heading: str) -> list[str]:
    return [line for paragraph in text.strip().split("\n\n") for line in roff_paragraph(paragraph, heading)]


def manual(commands: list[Command]) -> dict[str, str]:
    main = commands[0].help
    options = main[main.index("\n\n", main.index("\nCommands")) :]
    sections = [[f".SS {command.name}", *roff_help(command.help, ".PP\n.I")] for command in commands[1:]]
    return {
        "OPTIONS": "\n".join(roff_help(options, ".SS")),
        "COMMANDS": "\n".join(line for section in sections for line in section),
    }


def bash_case(command: Command) -> str:
    names = [name for option in command.options for name in option.names]
    lines = [f"    {command.name or '*'})", f"        options='{' '.join(names)}'"]
    lines.append("        case $2 in")
    for option in command.options:
        if option.value:
            answer = "file" if option.takes_file else f"word choices={shlex.quote(' '.join(option.choices))}"
            lines.append(f"        {'|'.join(option.names)}) value={answer} ;;")
    return "\n".join([*lines, "        esac ;;"])


def bash(commands: list[Command]) -> dict[str, str]:
    return {
        "NAMES": " ".join(command.name for command in commands[1:]),
        "CASES": "\n".join(map(bash_case, [*commands[1:], commands[0]])),
    }


def zsh_specification(option: Option, name: str) -> str:
    text = re.sub(r"([][\\:])", r"\\\1", option.text)
    if not option.value:
        return shlex.quote(f"*{name}[{text}]")
    action = "_files" if option.takes_file else " "
    if option.choices:
        words = " ".join(option.choices)
        action = f"_sequence compadd - {words}" if option.value == "NAMES" else f"({words})"
    label = option.value.replace(":", r"\:")
    return shlex.quote(f"*{name}{'=' if name.startswith('--') else '+'}[{text}]:{label}:{action}")


def zsh_case(command: Command) -> str:
    specifications = [zsh_specification(option, name) for option in command.options for name in option.names]
    return "\n".join([f"  {command.name or '*'}) options=(", *(f"    {each}" for each in specifications), "  ) ;;"])


def zsh(commands: list[Command]) -> dict[str, str]:
    return {
        "NAMES": "\n".join(f"  {shlex.quote(f'{each.name}:{each.summary}')}" for each in commands[1:]),
        "CASES": "\n".join(map(zsh_case, [*commands[1:], commands[0]])),
    }


def main() -> None:
    program, metric_names, folder = map(Path, sys.argv[1:])
    commands = read_commands(program, metric_names)
    version = output(program, "--version").splitlines()[0]
    folder.mkdir(parents=True, exist_ok=True)
    for name, fill in (("warpsight.1", manual), ("warpsight.bash", bash), ("_warpsight", zsh)):
        text = (TEMPLATES / name).read_text()
        for key, value in {"VERSION": version, **fill(commands)}.items():
            text = text.replace(f"@{key}@", value)
        (folder / name).write_text(text)


if __name__ == "__main__":
    main()

"""warpsight's commands and options, read from what its --help prints."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

# "  -t, --timeout SECONDS   text", whose text may go on, or start, on more deeply indented lines.
ENTRY = re.compile(r"^  (\S(?:\S| (?! ))*)((?: {2,}.*)?(?:\n {3,}\S.*)*)$", re.M)
OPTION = re.compile(r"(?:(-\w), )?(--?\w[\w-]*)(?: (?!--)(\S+))?")
FILE_VALUES = ("FILE", "PATTERN", "PATH", "DIR")


@dataclass
class Option:
    names: list[str]
    value: str  # empty if it takes none
    text: str
    choices: list[str] = field(default_factory=list)

    @property
    def takes_file(self) -> bool:
        return self.value.startswith(FILE_VALUES)


@dataclass
class Command:
    name: str  # empty for a profiling run
    summary: str
    help: str
    options: list[Option]


def output(program: Path, *arguments: str) -> str:
    env = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    env["CUDA_VISIBLE_DEVICES"] = ""  # the same on every machine
    done = subprocess.run([program, *arguments], env=env, check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.stdout


def entries(text: str) -> list[tuple[str, str]]:
    """The terms in a help text, each with what is said of it."""
    return [(term, " ".join(said.split())) for term, said in ENTRY.findall(text)]


def read_command(program: Path, name: str, summary: str, choices: dict[str, list[str]]) -> Command:
    text = output(program, *([name] if name else []), "--help")
    options = []
    for term, said in entries(text):
        if said and (match := OPTION.fullmatch(term)):
            # One that may be left out is not completed.
            value = "" if not match[3] or re.fullmatch(r"\[.*\]", match[3]) else match[3]
            words = value.split("|") if "|" in value else choices.get(match[2], [])
            options.append(Option([each for each in match.groups()[:2] if each], value, said, words))
    return Command(name, summary, text, options)


def read_commands(program: Path, metric_names: Path) -> list[Command]:
    """The profiling run first, and then each command."""
    choices = {f"--{kind}": sorted(output(metric_names, kind).split()) for kind in ("metrics", "events")}
    models = re.findall(r"^[* ] ([a-z]\w+) .* (sm_\d+) ", output(program, "info"), re.M)
    choices["--model"] = [model for model, _ in models]
    choices["--arch"] = list(dict.fromkeys(arch for _, arch in models))
    commands = [read_command(program, "", "", choices)]
    for term, summary in entries(commands[0].help):
        if match := re.fullmatch(r"warpsight ([a-z]+)", term):
            commands.append(read_command(program, match[1], summary, choices))
    return commands

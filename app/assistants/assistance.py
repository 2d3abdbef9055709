"""An assistant as people name it: `planner`, or `mine.py:Mine level=exception misses=0.2`."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from app.catalogue import ASSISTANTS
from app.errors import Refusal
from app.files.reading import path_from
from app.files.validation import did_you_mean, validate
from sim.core.commands import Level
from sim.core.settings import Numeric, Settings

_SETTING = re.compile(r"[\s,;]+([A-Za-z_][\w-]*)\s*=\s*((?:by[ _-])?[^\s,;=]+)$", re.IGNORECASE)
_SETTINGS = ("level", "misses", "false_advice", "veto_s")
_IMPORT_PATH = re.compile(r".+:[^\W\d]\w*", re.DOTALL)

Rate = Annotated[float, Field(ge=0, le=1), Numeric]
VetoTime = Annotated[float, Field(ge=0.5, le=120), Numeric]
AnyLevel = Annotated[
    Level, BeforeValidator(lambda word: re.sub("^by[ _-]", "", str(word).strip().lower()))
]


class Assistance(Settings):
    name: str  # a bundled one, or a module or file and a class in it
    level: AnyLevel = "consent"
    misses: Rate = 0.0
    false_advice: Rate = 0.0
    veto_s: VetoTime = 5.0
    arguments: tuple[tuple[str, str], ...] = ()  # for a user's own class, as they were typed
    sources: dict[Path, bytes] | None = None  # stored code, to run in place of what is on disk

    @classmethod
    def parse(cls, text: str) -> "Assistance":
        if len(text) > 1000:
            raise Refusal("assistant: its name is longer than 1,000 characters")
        name, settings, arguments = text.strip(), dict[str, object](), dict[str, str]()
        while found := _SETTING.search(name):
            key = found[1].replace("-", "_")
            if key in arguments or key.lower() in settings:
                raise Refusal(f'assistant "{text}": {key}: is set twice')
            if key.lower() in _SETTINGS:
                settings[key.lower()] = found[2]
            else:
                arguments[key] = found[2]
            name = name[: found.start()]
        if name.lower() in ASSISTANTS:
            name = name.lower()
            if arguments:
                key = next(iter(arguments))
                hint = did_you_mean(key.lower(), list(_SETTINGS))
                raise Refusal(f'assistant "{name}": {key}: unknown key; {hint}')
        elif not _IMPORT_PATH.fullmatch(name):
            hint = did_you_mean(name.lower(), [*ASSISTANTS, "FILE.py:CLASS"])
            raise Refusal(f'there is no assistant called "{name}"; {hint}')
        settings |= {"name": name, "arguments": sorted(arguments.items())}
        return validate(cls, settings, f'assistant "{name}"')

    @property
    def file(self) -> Path | None:
        """The source of a user's own class, unless it is installed."""
        module = self.name.rpartition(":")[0]
        if module.lower().endswith(".py"):
            return Path(module)
        return path if (path := Path(f"{module.replace('.', '/')}.py")).is_file() else None

    def seen_from(self, folder: Path) -> "Assistance":
        """With its file's full path, so that other processes and later sessions find it."""
        module, _, class_name = self.name.rpartition(":")
        file = path_from(folder, module if module.lower().endswith(".py") else f"{module}.py")
        if not module or not (file.is_file() or module.lower().endswith(".py")):
            return self
        return self.model_copy(update={"name": f"{file.resolve()}:{class_name}"})

    def __str__(self) -> str:
        return self._with_settings(self.name)

    @property
    def label(self) -> str:
        """For tables, where a folder's name would be noise and might name a person."""
        return self._with_settings(re.split(r"[/\\]", self.name)[-1])

    def _with_settings(self, name: str) -> str:
        changed = self.model_dump(include=set(_SETTINGS), exclude_defaults=True)
        pairs = *self.arguments, *changed.items()
        return " ".join([name, *(f"{key}={value}" for key, value in pairs)])


def assistance(text: str | None, folder: Path = Path()) -> Assistance | None:
    """The assistant that a command or a study names, if it names one."""
    if text is None or text.strip().lower() == "none":
        return None
    return Assistance.parse(text).seen_from(folder)


def assistance_alone(text: str | None) -> Assistance | None:
    """The same, outside a study, where no other key can set its level."""
    named = assistance(text)
    if named and "veto_s" in named.model_fields_set and "level" not in named.model_fields_set:
        raise Refusal(f'assistant "{text}": veto_s has no effect without level=exception')
    return named


def tried(named: Assistance | None) -> Assistance | None:
    """Start a user's own class once, so that a fault shows before anything depends on it."""
    if named and named.name not in ASSISTANTS:
        from app.assistants.own import OwnAssistant

        OwnAssistant.for_trial(named, None)
    return named

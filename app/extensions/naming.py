"""How people name a class: `planner`, or `mine.py:Mine level=exception patience_s=3`."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from app.common.errors import Refusal, did_you_mean
from app.common.files.reading import path_from
from app.common.files.validation import validate
from sim.core.scenario import Scenario
from sim.core.settings import Settings

_SETTING = re.compile(r"[\s,;]+([A-Za-z_][\w-]*)\s*=\s*((?:by[ _-])?[^\s,;=]+)$", re.IGNORECASE)
_IMPORT_PATH = re.compile(r".+:[^\W\d]\w*", re.DOTALL)
PICKLED = "python.pickle"  # the file that holds a class or an object which has no file of its own
_SUFFIXES = (".py", PICKLED)


def names_a_class(text: str) -> bool:
    """Whether text is FILE.py:CLASS or module:CLASS, with any settings, and not a file's path."""
    name = text.strip()
    while found := _SETTING.search(name):
        name = name[: found.start()]
    return bool(_IMPORT_PATH.fullmatch(name)) or name.lower().endswith(".py")


class NamedClass(Settings):
    """A bundled class or a user's own. Each kind is a subclass, whose fields are its settings."""

    KIND: ClassVar[str]
    METHOD: ClassVar[str]  # that a class of this kind must have
    BUNDLED: ClassVar[Mapping[str, str]]

    name: str  # a bundled one, or a module or file and a class in it
    arguments: tuple[tuple[str, str], ...] = ()  # for a user's own class, as they were typed
    sources: dict[Path, bytes] | None = None  # stored code, to run in place of what is on disk

    @staticmethod
    @abstractmethod
    def call(instance: Any, scenario: Scenario, /, *arguments: Any) -> Any:
        """Call the user's method and check its result. This runs in the class's own process."""

    def prepared(self, instance: Any) -> Any:
        """Give what `call` gets for one trial. This runs in the class's own process."""
        return instance

    @classmethod
    def setting_names(cls) -> list[str]:
        return [name for name in cls.model_fields if name not in NamedClass.model_fields]

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > 1000:
            raise Refusal(f"{cls.KIND}: its name is longer than 1,000 characters")
        name, settings, arguments = text.strip(), dict[str, object](), dict[str, str]()
        while found := _SETTING.search(name):
            key = found[1].replace("-", "_")
            if key in arguments or key.lower() in settings:
                raise Refusal(f'{cls.KIND} "{text}": {key}: is set twice')
            if key.lower() in cls.setting_names():
                settings[key.lower()] = found[2]
            else:
                arguments[key] = found[2]
            name = name[: found.start()]
        if name.lower() in cls.BUNDLED:
            name = name.lower()
            if arguments:
                key = next(iter(arguments))
                hint = did_you_mean(key.lower(), cls.setting_names())
                raise Refusal(f'{cls.KIND} "{name}": {key}: unknown key; {hint}')
        elif not _IMPORT_PATH.fullmatch(name):
            hint = did_you_mean(name.lower(), [*cls.BUNDLED, "FILE.py:CLASS"])
            raise Refusal(f'there is no {cls.KIND} called "{name}"; {hint}')
        settings |= {"name": name, "arguments": sorted(arguments.items())}
        return validate(cls, settings, f'{cls.KIND} "{name}"')

    @property
    def is_bundled(self) -> bool:
        return self.name in self.BUNDLED

    @property
    def file(self) -> Path | None:
        """The source of a user's own class, unless it is installed."""
        module = self.name.rpartition(":")[0]
        if module.lower().endswith(_SUFFIXES):
            return Path(module)
        return path if (path := Path(f"{module.replace('.', '/')}.py")).is_file() else None

    def seen_from(self, folder: Path) -> Self:
        """Give it its file's full path, so that other processes and later sessions find it."""
        module, _, class_name = self.name.rpartition(":")
        file = path_from(folder, module if module.lower().endswith(_SUFFIXES) else f"{module}.py")
        if not module or not (file.is_file() or module.lower().endswith(_SUFFIXES)):
            return self
        return self.model_copy(update={"name": f"{file.resolve()}:{class_name}"})

    def __str__(self) -> str:
        return self._with_settings(self.name)

    @property
    def label(self) -> str:
        """Its name without folders, which would be noise in a table and might name a person."""
        return self._with_settings(re.split(r"[/\\]", self.name)[-1].removeprefix(f"{PICKLED}:"))

    def _with_settings(self, name: str) -> str:
        changed = self.model_dump(include=set(self.setting_names()), exclude_defaults=True)
        pairs = *self.arguments, *changed.items()
        return " ".join([name, *(f"{key}={_as_typed(value)}" for key, value in pairs)])


def _as_typed(value: object) -> str:
    return "+".join(map(str, value)) if isinstance(value, tuple) else str(value)

"""What commands and events share: a frozen record with a permanent name and a JSON form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Literal, dataclass_transform

from pydantic import TypeAdapter

Actor = Literal["operator", "assistant", "policy", "system"]


@dataclass_transform(frozen_default=True)
class Message:
    """Subclass with `name=` to define a message. Stored data refers to the name and version."""

    NAME: ClassVar[str]
    VERSION: ClassVar[int]
    BY_NAME: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, name: str = "", version: int = 1) -> None:
        dataclass(frozen=True)(cls)
        if name:
            cls.NAME, cls.VERSION = name, version
            cls.BY_NAME[name] = cls
        else:
            cls.BY_NAME = {}


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(message: Message) -> str:
    return _adapter(type(message)).dump_json(message).decode()


def from_json(family: type[Message], name: str, data: str) -> Any:
    return _adapter(family.BY_NAME[name]).validator.validate_json(data)


def to_tagged(message: Message) -> dict[str, Any]:
    """The form that a message takes inside another, where its name has no column of its own."""
    return {"type": message.NAME, **_adapter(type(message)).dump_python(message, mode="json")}


def from_tagged(family: type[Message], tagged: dict[str, Any]) -> Any:
    return _adapter(family.BY_NAME[tagged["type"]]).validate_python(tagged)

"""Checks what people wrote, and says what is wrong in their terms."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from app.common.errors import Refusal, did_you_mean
from sim.core.settings import AS_WRITTEN

_MAX_PROBLEMS = 20

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: Any, source: object) -> Model:
    """Check data against a model, and report every problem with its source, field and cause."""
    try:
        return model.model_validate(data, context=AS_WRITTEN)
    except ValidationError as error:
        details = error.errors(include_url=False, include_context=False)
        # A list whose items failed is also reported as too short, which would only mislead.
        failed_inside = {d["loc"][:depth] for d in details for depth in range(len(d["loc"]))}
        details = [
            d for d in details if not (d["type"] == "too_short" and d["loc"] in failed_inside)
        ]
        details = [d for d in details if d["type"] != "default_factory_not_called"]
        shown = details[:_MAX_PROBLEMS]
        problems = [line for detail in shown for line in _explain(model, detail).splitlines()]
        if (more := len(problems) - _MAX_PROBLEMS + len(details) - len(shown)) > 0:
            problems[_MAX_PROBLEMS:] = [f"and {more} more problems"]
        raise Refusal("\n".join(f"{source}: {problem}" for problem in problems)) from error


def _explain(model: type[BaseModel], detail: ErrorDetails) -> str:
    place = "".join(
        f", item {part + 1}" if isinstance(part, int) else f".{part}" for part in detail["loc"]
    ).removeprefix(".")
    match detail["type"]:
        case "extra_forbidden":
            *parents, key = detail["loc"]
            cause = f"unknown key; {did_you_mean(str(key), _keys_at(model, parents))}"
        case "literal_error" if place == "format" and _is_newer(detail["input"]):
            cause = f"{detail['input']} is that of a newer reschu; upgrade to open this file"
        case "missing":
            cause = "is missing"
        case "value_error":
            cause = detail["msg"].removeprefix("Value error, ")
        case "model_type":
            cause = "should be a table of settings"
        case _:
            cause = detail["msg"].replace("Input should", "should").replace(" after validation", "")
            cause = cause.replace("Tuple should", "should").replace("valid tuple", "list")
            if isinstance(detail["input"], str | int | float):
                cause += f", not {detail['input']!r:.40}"
    return f"{place}: {cause}" if place else cause


def _is_newer(format_number: object) -> bool:
    return isinstance(format_number, int) and format_number > 1


def _keys_at(model: type[BaseModel], parents: list[str | int]) -> list[str]:
    models = [model]
    for part in map(str, parents):
        fields = [own.model_fields[part] for own in models if part in own.model_fields]
        models = [inner for field in fields for inner in _models_within(field.annotation)] or models
    return list(dict.fromkeys(key for own in models for key in own.model_fields))


def _models_within(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for inner in get_args(annotation) for model in _models_within(inner)]

"""Takes out of the tables all that could point to a person.

Text is kept only where it is listed here, so a new column stays out until someone has thought.
"""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from app.analysis.deposit.safe_files import without_paths
from app.analysis.study_tables import ReadSession

KEPT_TEXT = {
    "trials": (
        "source", "scenario", "status", "purpose", "assistant", "policy", "code_version",
        "yoked_to", "devices_lost",
    ),
    "vehicles": ("kind",),
    "phases": ("phase",),
    "switches": ("signal",),
    "actions": ("symbol",),
    "inputs": ("phase", "kind", "button", "panel", "hit"),
    "layout": ("area",),
    "presentations": ("what",),
    "fixations": ("panel", "looked_at", "or_at", "vehicles"),
    "channels": ("signal",),
    "visual_tasks": ("target",),
    "suggestions": ("rule", "target", "level", "outcome"),
    "probes": ("type", "question", "outcome"),
    "scores": ("asked", "questionnaire", "scale"),
    "answers": ("asked", "questionnaire", "item", "text"),
    "gaze_checks": (),
}  # fmt: skip
# A seed, and the order of shuffled items, can be drawn from the ID.
_DROPPED_NUMBERS = {"trials": ("seed",), "answers": ("position", "page_s")}
# Where worlds are drawn from the ID too, their places would give it away.
_PLACES = ("answer_x", "answer_y", "mark_x", "mark_y", "cell_x", "cell_y")
_EVENT_TEXT = {
    "status", "command", "reason", "target", "kind", "via", "edit", "signal", "level", "phase",
    "stimulus", "topic", "type", "rule", "cause", "terrain", "outcome",
}  # fmt: skip


def safe_columns(name: str, table: pl.DataFrame, with_places: bool) -> pl.DataFrame:
    dropped = (*_DROPPED_NUMBERS.get(name, ()), *(() if with_places else _PLACES))
    table = table.select(
        column
        for column, kind in table.schema.items()
        if column in KEPT_TEXT[name]
        or column.startswith("factor_")
        or (kind != pl.String and column not in dropped)
    )
    if name == "inputs":
        return table.filter(pl.col("kind").is_in(["mouse_down", "mouse_up", "wheel"]))
    if name == "trials":
        named = pl.col("scenario", "assistant", "policy")
        return table.with_columns(named.map_elements(without_paths, pl.String))
    return table


def safe_answers(answers: pl.DataFrame, sessions: Sequence[ReadSession]) -> pl.DataFrame:
    """Drop what was typed, any number that is the person's ID, and what shows a shuffle."""
    forms = {
        (own.session.session_id, number): step.questionnaire
        for own in sessions
        for number, step in enumerate(own.plan.steps, 1)
        if step.questionnaire
    }
    types, is_shuffled = [], []
    for session_id, step, item in answers.select("session_id", "step", "item").iter_rows():
        form = forms[session_id, step]
        types.append(next((own.type for own in form.items if own.id == item), "pairs"))
        is_shuffled.append(form.shuffle)
    digits = pl.col("participant").str.replace_all(r"\D", "").cast(pl.Float64, strict=False)
    is_the_id = (pl.col("number") == digits).mean().over("questionnaire", "item").fill_null(0) > 0.5
    return (
        answers.with_columns(
            type=pl.Series(types, dtype=pl.String),
            is_shuffled=pl.Series(is_shuffled, dtype=pl.Boolean),
        )
        .filter(pl.col("type") != "text", (pl.col("type") != "number") | ~is_the_id)
        .with_columns(response_s=pl.when(~pl.col("is_shuffled")).then("response_s"))
        .drop("type", "is_shuffled")
        .sort("session_id", "step", "item")
    )


def safe_details(stored: str, with_places: bool) -> str | None:
    """Keep an event's numbers and the program's own words."""

    def kept(details: dict[str, Any]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in details.items():
            if isinstance(value, dict):
                own |= {key: kept(value)} if with_places and key != "scene" else {}
            elif isinstance(value, list):
                own |= {key: value} if with_places and '"' not in json.dumps(value) else {}
            elif value is not None and (key in _EVENT_TEXT or not isinstance(value, str)):
                own[key] = value
        return own

    details = kept(json.loads(stored))
    return json.dumps(details, separators=(",", ":")) if details else None

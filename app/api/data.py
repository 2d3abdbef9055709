"""Stored trials, in and out."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from app.analysis.selection import for_tables
from app.analysis.tables import Tables
from app.api.arguments import (
    Db,
    Files,
    filters,
    path_of,
    reading,
    warn_of,
)
from app.common import codebook
from app.common.errors import Refusal, did_you_mean
from app.importers.sources import import_paths
from app.trial.fixations import fixations_in

_RAW = ("pointer", "gaze", "channels", "step_gaze")


def read_tables(
    db: Db = None, *names: str, scoring: Files = (), **which: Any
) -> dict[str, pl.DataFrame]:
    """The named tables, or all but those of raw samples, from one snapshot of the database."""
    known = codebook.table_names()
    for name in names:
        if name not in known:
            raise Refusal(f'there is no table called "{name}"; {did_you_mean(name, known)}')
    with reading(db, scoring) as reader:
        return Tables(reader, for_tables(reader, **filters(which))).whole(
            dict.fromkeys(names) or [name for name in known if name not in _RAW]
        )


def read_table(db: Db, name: str, **which: Any) -> pl.DataFrame:
    return read_tables(db, name, **which)[name]


def import_logs(
    db: Db,
    *paths: str | Path,
    dataset: str | None = None,
    suffix: str | None = None,
    same_people: bool = False,
    table: str | Path | None = None,
) -> dict[str, Any]:
    """Java logs, folders of them, or databases, as `reschu import`. It warns of what it skips."""
    if not paths:
        raise Refusal("name the database first, and then the logs or databases to import")
    result = import_paths(
        list(map(Path, paths)),
        path_of(db),
        dataset,
        suffix,
        same_people,
        table=Path(table) if table else None,
    )
    warn_of("skipped {file}: {reason}".format(**skipped) for skipped in result.get("skipped", ()))
    warn_of(() if "skipped" in result else result["notes"])
    return result


def fixations(time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike) -> pl.DataFrame:
    """Find fixations as a live trial does. NaN is a lost sample."""
    columns = [np.asarray(own, dtype=float) for own in (time_s, x_deg, y_deg)]
    if any(own.ndim != 1 or len(own) != columns[0].size for own in columns):
        raise Refusal("time_s, x_deg and y_deg: should be three lists of the same length")
    steps_s = np.diff(columns[0])
    if not np.isfinite(columns[0]).all() or (steps_s < -0.01).any():
        raise Refusal("time_s: should rise, and have a value for every sample")
    if len(steps_s) and np.median(steps_s) > 0.1:
        raise Refusal("time_s: has under 10 samples a second; it should be in seconds")
    found = fixations_in(time_s, x_deg, y_deg)
    rows = [(own.time_s, own.duration_s, own.x_deg, own.y_deg) for own in found]
    schema = dict.fromkeys(("time_s", "duration_s", "x_deg", "y_deg"), pl.Float64)
    return pl.DataFrame(rows, schema, orient="row")

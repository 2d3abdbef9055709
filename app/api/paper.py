"""Tests, power and the deposit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from app.analysis.results import Results
from app.analysis.selection import choose
from app.api.arguments import (
    Db,
    Files,
    filters,
    path_of,
    reading,
    warn_of,
)

if TYPE_CHECKING:
    from app.analysis.findings import Finding


def anova(db: Db, *, scoring: Files = (), **which: Any) -> pl.DataFrame:
    """Give the report's `tests.csv`: a row for each measure and effect."""
    from app.analysis.findings import effects_table, findings_of

    with _results(db, scoring, which) as results:
        return effects_table(_with_warnings(findings_of(results)))


def contrasts(db: Db, *, scoring: Files = (), **which: Any) -> pl.DataFrame:
    """Give the report's `contrasts.csv`: a row for each measure and pair of levels."""
    from app.analysis.findings import contrasts_table, findings_of

    with _results(db, scoring, which) as results:
        return contrasts_table(_with_warnings(findings_of(results)))


def power(
    db: Db = None,
    *,
    study: str | Path | None = None,
    d: float | None = None,
    eta2: float | None = None,
    measure: str | None = None,
    effect: str | None = None,
    target: float = 0.8,
    seed: int = 0,
    **which: Any,
) -> dict[str, Any]:
    """Give what `reschu power --json` prints."""
    from app.analysis.sample_size import PowerRequest, sample_size

    request = PowerRequest(measure, effect, d, eta2, target, seed)
    return sample_size(request, study, path_of(db), partial(choose, **filters(which)))


def deposit(
    db: Db,
    out: str | Path,
    *,
    key: str | Path | None = None,
    force: bool = False,
    scoring: Files = (),
    **which: Any,
) -> dict[str, Any]:
    """Write a BIDS dataset that is safe to publish, as `reschu deposit` does."""
    from app.analysis.deposit import dataset

    with reading(db, scoring) as reader:
        chosen = choose(reader, **filters(which))
        return dataset.deposit(reader, chosen, Path(out), Path(key) if key else None, force)


@contextmanager
def _results(db: Db, scoring: Files, which: dict[str, Any]) -> Iterator[Results]:
    with reading(db, scoring) as reader:
        yield Results(reader, choose(reader, **filters(which)))


def _with_warnings(findings: "list[Finding]") -> "list[Finding]":
    if not any(own.effects for own in findings):
        warn_of([f"nothing was tested: {why}" for own in findings for why in own.obstacles][:1])
    return findings

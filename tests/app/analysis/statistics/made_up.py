"""Made-up studies with known truths, and R's answers to them."""

import csv
import os
import shutil
import subprocess

import numpy as np
import pytest

from app.analysis.findings import correct, fitted
from app.analysis.statistics.design import Cells, Design, Factor
from app.study.analysis_plan import AnalysisPlan


def design_of(between=(), within=()):
    """Each is the number of levels of its factors."""
    return Design(
        Factor(name, tuple(f"{name}{n}" for n in range(size)), name in "abc")
        for name, size in (*zip("gh", between, strict=False), *zip("abc", within, strict=False))
    )


def made_up(random, design, sizes, missing=0.0, effect=0.0, is_spherical=False):
    """People differ overall and in each main effect; unless `is_spherical`, unevenly."""
    groups = np.repeat(np.arange(len(design.groups)), sizes)
    shape = len(groups), len(design.conditions)
    values = random.normal(size=shape) + 1.5 * random.normal(size=(shape[0], 1))
    for place, factor in enumerate(design.within):
        spread = 0.7 if is_spherical else np.linspace(0, 2, len(factor.levels))
        own = spread * random.normal(size=(shape[0], len(factor.levels)))
        values += own[:, [factor.levels.index(cell[place]) for cell in design.conditions]]
    values += effect * random.normal(size=(len(design.groups), shape[1]))[groups]
    while missing:
        holed = np.where(random.random(shape) < missing, np.nan, values)
        cells = Cells(design, holed, groups)
        if cells.missing and np.isfinite(holed).any(axis=1).all() and not cells.obstacle():
            return cells
    return Cells(design, values, groups)


def null_rejections(design, sizes, studies, seed, measures=3, **how):
    """Give the share of studies with no true effect in which each kind of test rejects."""
    random, rejected = np.random.default_rng(seed), {}
    levels = design.factors[-1].levels
    contrasts = [
        {"factor": design.factors[-1].name, "levels": [own, levels[0]]} for own in levels[1:]
    ]
    plan = AnalysisPlan(primary=["any"], contrasts=contrasts)
    for _ in range(studies):
        models = [
            fitted(
                made_up(random, design, sizes, **how),
                plan if n < 2 else AnalysisPlan(),
                {"measure": n},
            )
            for n in range(measures)
        ]
        effects, pairs = ([row for own in models for row in own[part]] for part in (2, 3))
        correct(effects, pairs)
        found = {f"uncorrected {row['effect']}": [row["p"]] for row in models[0].effects}
        found["uncorrected contrast"] = [models[0].contrasts[0]["p"]]
        found["pairs of a factor"] = [
            r["p_holm"] for r in models[0].contrasts if r["effect"] == pairs[0]["effect"]
        ]
        for row in (*effects, *pairs):
            kind = (
                "contrasts"
                if "pair" in row
                else row["effect"]
                if row["family"] == "primary"
                else "effects"
            )
            found.setdefault(f"{row['family']} {kind}", []).append(row["p_corrected"])
        for kind, ps in found.items():
            rejected[kind] = rejected.get(kind, 0) + (min(ps) < 0.05)
    return {kind: count / studies for kind, count in rejected.items()}


def run_r(*arguments):
    """Give each table that a script prints under a line of "== title"."""
    if not shutil.which("Rscript"):
        if os.environ.get("CI"):
            pytest.fail("CI must have R")
        pytest.skip("needs R, with afex, clubSandwich, emmeans and lmerTest")
    done = subprocess.run(["Rscript", *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    parts = (part.strip().splitlines() for part in done.stdout.split("\n== ")[1:])
    return [(title.strip(), list(csv.DictReader(lines))) for title, *lines in parts]

"""Writes an R script that gets the primary tests again from the exported tables."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, product

from app.analysis.findings import PRIMARY, Finding, Fitted
from app.analysis.ratings import Series
from app.analysis.results import Results
from app.analysis.statistics.design import Design, Factor, Pair
from app.analysis.statistics.mixed_model import random_terms
from app.common import codebook
from app.study.analysis_plan import VISIT

_OPENING = """\
# The primary tests, from the tables that `reschu export --out tables` writes.
# Run it as: Rscript analysis.R tables
# It needs: install.packages(c("afex", "clubSandwich", "emmeans", "lmerTest"))
{synthetic}suppressMessages({{library(afex); library(emmeans)}})
options(contrasts = c("contr.sum", "contr.poly"))
emm_options(lmer.df = "asymptotic")  # of a mixed model, only its contrasts' weights are used

read <- function(name) {{
  file <- file.path(c(commandArgs(TRUE), "tables")[1], paste0(name, ".csv"))
  lines <- sub("^\\ufeff", "", readLines(file, encoding = "UTF-8"))
  table <- read.csv(text = lines, colClasses = "character", check.names = FALSE, na.strings = NULL)
  table[] <- lapply(table, sub, pattern = "^'([=+@-])", replacement = "\\\\1")  # a guard for Excel
  table
}}
show <- function(title, table) {{
  cat("\\n==", title, "\\n")
  write.csv(format(as.data.frame(table), digits = 8), quote = FALSE)
}}
robust <- function(fit, difference) {{
  clubSandwich::linear_contrast(fit, "CR2", difference@linfct, p_values = TRUE)
}}

# The trials that the report tested, after its exclusions.
trials <- subset(read("trials"), trial_id %in% {trial_ids})
who <- with(trials, ifelse(participant == "", paste("trial", trial_id), participant))
trials$person <- with(trials, paste(dataset, source == "simulated", pilot, who))
"""


def r_script(results: Results, findings: Sequence[Finding]) -> str:
    factors = [*results.factors, *filter(None, [results.phase])]
    names = {own.name: _variable(own.name, number) for number, own in enumerate(factors, 1)}
    synthetic = "# SYNTHETIC DATA: a program played some or all of these trials.\n"
    trial_ids = _runs(row["trial_id"] for row in results.tested)
    lines = [
        _OPENING.format(trial_ids=trial_ids, synthetic=synthetic if results.is_synthetic else "")
    ]
    lines += (f"trials${names[own.name]} <- {_as_factor(results, own)}" for own in results.factors)
    for finding in findings:
        lines += ["", *(f"# Not tested: {_text(why)}" for why in finding.obstacles)]
        for model in finding.models:
            lines += _values(results, finding.series, model, names)
            lines += _tests(finding.series.title, model, names)
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    return json.dumps(text)


def _vector(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(_text, texts))})"


def _runs(numbers: Iterable[int]) -> str:
    runs = [
        [n for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda e: e[1] - e[0])
    ]
    return f"c({', '.join(f'{run[0]}L:{run[-1]}L' if run[1:] else f'{run[0]}L' for run in runs)})"


def _variable(name: str, number: int) -> str:
    return f"f_{name}" if re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) else f"f{number}"


def _as_factor(results: Results, factor: Factor) -> str:
    if any(f"factor_{factor.name}" in row for row in results.tested):
        column = f"trials[[{_text(f'factor_{factor.name}')}]]"
    elif factor.name == VISIT:
        column = 'paste("visit", trials$visit)'
    else:
        column = f'sub("^$", "none", trials${factor.name})'
    return f"factor({column}, {_vector(factor.levels)})"


def _values(
    results: Results, series: Series, model: Fitted, names: dict[str, str]
) -> Iterator[str]:
    kept = _vector(["person", *(names[own.name] for own in results.factors)])
    if not isinstance(source := series.source, str):
        key = "trial_id" if source.asked else "session_id"
        when = (
            f"asked == {_text(source.asked)}"
            if source.asked
            else f"step %in% {_runs(source.steps)}"
        )
        which = f"questionnaire == {_text(source.questionnaire)} & scale == {_text(source.scale)}"
        yield f'd <- subset(read("scores"), {which} & {when})'
        yield f'd <- merge(d, trials[c("{key}", {kept})], by = "{key}")'
        yield "d$value <- as.numeric(d$score)"
    elif model.by_phase and results.phase:
        yield f'd <- merge(read("phases"), trials[c("trial_id", {kept})], by = "trial_id")'
        yield f"d${names[results.phase.name]} <- factor(d$phase, {_vector(results.phase.levels)})"
        per_minute = " * 60 / (as.numeric(d$to_s) - as.numeric(d$from_s))"
        yield f"d$value <- as.numeric(d${source}){per_minute if codebook.is_total(source) else ''}"
    else:
        yield f"d <- transform(trials, value = as.numeric({source}))"
    factors = " + ".join(names[name] for name in model.cells.design.levels)
    yield f"d <- droplevels(aggregate(value ~ person + {factors}, d, mean))"


def _tests(title: str, model: Fitted, names: dict[str, str]) -> Iterator[str]:
    design = model.cells.design
    title += ", by phase: take the effects with the phase" if model.by_phase else ""
    if model.cells.missing:
        terms = (":".join(["person", *map(names.__getitem__, own)]) for own in random_terms(design))
        random = " + ".join([f"(1 | {term})" for term in terms][:-1])
        fixed = " * ".join(names[name] for name in design.levels)
        precise = "control = lmerControl(optimizer = 'bobyqa')"
        yield f"fit <- lmerTest::lmer(value ~ {fixed} + {random}, d, {precise})"
        yield f"show({_text(title)}, anova(fit, type = 3))"
    else:
        between, within = (
            _vector(names[f.name] for f in own) for own in (design.between, design.within)
        )
        yield f'fit <- aov_ez("person", "value", d, between = {between}, within = {within})'
        yield f'show({_text(title)}, anova(fit, es = "pes", correction = "GG"))'
    for row in (row for row in model.contrasts if row["family"] == PRIMARY):
        heading = _text(f"{title}: {row['contrast']}")
        yield f"difference <- {_contrast(row['pair'], design, names)}"
        tested = "robust(fit, difference)" if model.cells.missing else "difference"
        yield f"show({heading}, {tested})"


def _contrast(pair: Pair, design: Design, names: dict[str, str]) -> str:
    at = dict(pair.at)
    factors = [pair.factor, *at]
    signs = {(pair.first, *at.values()): 1, (pair.second, *at.values()): -1}
    # In emmeans, the first factor changes fastest.
    grid = product(*(design.levels[name] for name in reversed(factors)))
    weights = ", ".join(str(signs.get(cell[::-1], 0)) for cell in grid)
    means = f"emmeans(fit, {_vector(names[name] for name in factors)})"
    return f"contrast(suppressMessages({means}), list(difference = c({weights})))"

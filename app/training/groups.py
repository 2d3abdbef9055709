"""Compares how groups of people, or conditions, work: their models side by side, and one test."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from app.analysis.selection import STAND_INS
from app.common.errors import Refusal, did_you_mean
from app.common.files.tables import read_table
from app.common.limits import check_limits
from app.common.progress import progress
from app.study.analysis_plan import matching
from app.training.corpus import Corpus, CorpusTrial
from app.training.request import TrainingRequest
from app.training.splits import by_participant
from hmm.alphabet import SYMBOLS
from hmm.learn import groups as method
from hmm.learn.evaluation import FEWEST_PEOPLE
from hmm.learn.selection import select
from hmm.model import Hmm
from hmm.naming import name_states

Groups = str | Path | Mapping[Any, Any]  # a factor, a table, or each participant's group
_MOST_GROUPS = 8


class GroupComparison(NamedTuple):
    figures: dict[str, Any]  # what --json prints
    models: dict[str, Hmm]


def compare_groups(
    corpus: Corpus,
    groups: Groups,
    request: TrainingRequest,
    permutations: int = 199,
    show: bool = False,
) -> GroupComparison:
    check_limits(permutations=permutations)
    members = _members(corpus.acted, groups)
    trials = [trial for own in members.values() for trial in own]
    labels = np.repeat(range(len(members)), [len(own) for own in members.values()])
    order = np.argsort([trial.stored.trial_id for trial in trials])  # no fold may follow the labels
    trials, labels = [trials[at] for at in order], labels[order]
    numbers = {person: n for n, person in enumerate(dict.fromkeys(t.person for t in trials))}
    people, symbols = np.array([numbers[t.person] for t in trials]), [t.symbols for t in trials]
    splits = by_participant(trials, request.folds or 5, request.seed)
    folds = np.array([next(n for n, s in enumerate(splits) if t in s.unseen) for t in trials])

    def common_to(own: Sequence[CorpusTrial], sizes: Sequence[int]) -> Hmm:
        return select(
            [t.symbols for t in own], len(SYMBOLS), sizes, request.restarts, request.seed
        ).model

    with progress(show and "Comparing groups", permutations) as advance:
        common = common_to(trials, request.sizes)
        in_folds = [common_to(split.seen, [common.states]) for split in splits]
        divergence, by_chance = method.Divergence(symbols, folds, in_folds), []
        saved = divergence.by_group(labels)
        for dealt in method.permuted(labels, people, permutations, request.seed):
            by_chance.append(float(divergence.by_group(dealt).mean()))
            advance(1)
    models = {
        name: method.matched(method.adapted(common, [t.symbols for t in own]), common)
        for name, own in members.items()
    }
    as_large = sum(own >= saved.mean() - 1e-12 for own in by_chance)
    return GroupComparison(
        {
            "left_out": corpus.chosen.left_out,
            **corpus.summary(),
            "without_a_group": len(corpus.acted) - len(trials),
            "varies": "within" if method.varies_within(labels, people) else "between",
            "state_names": name_states(common, SYMBOLS),
            "groups": {
                name: _about(own, models[name]) | {"bits_saved": float(bits)}
                for (name, own), bits in zip(members.items(), saved, strict=True)
            },
            "divergence_bits": float(saved.mean()),
            "by_chance_95": float(np.percentile(by_chance, 95)),
            "permutations": permutations,
            "p": (1 + as_large) / (1 + permutations),
        },
        models,
    )


def _about(trials: Sequence[CorpusTrial], model: Hmm) -> dict[str, Any]:
    return {
        "people": len({trial.person for trial in trials}),
        "trials": len(trials),
        "occupancy": model.occupancy().tolist(),
        "transition": model.transition.tolist(),
        "emission": model.emission.tolist(),
    }


def _members(trials: Sequence[CorpusTrial], groups: Groups) -> dict[str, list[CorpusTrial]]:
    labels, members = _labels(trials, groups), dict[str, list[CorpusTrial]]()
    for trial, label in zip(trials, labels, strict=True):
        if label:
            members.setdefault(matching(label, members) or label, []).append(trial)
    if not 2 <= len(members) <= _MOST_GROUPS:
        raise Refusal(f"groups: there should be 2 to {_MOST_GROUPS}, not {len(members)}")
    for name, own in members.items():
        if (people := len({trial.person for trial in own})) < FEWEST_PEOPLE:
            advice = "leave its trials out, as with --condition or --participant"
            raise Refusal(f'groups: each needs five people, and "{name}" has {people}; {advice}')
    return dict(sorted(members.items()))


def _labels(trials: Sequence[CorpusTrial], groups: Groups) -> list[str | None]:
    stored = [trial.stored for trial in trials]
    if not isinstance(groups, Mapping):
        factors = [*dict.fromkeys(f for own in stored for f in own.conditions or ()), *STAND_INS]
        if factor := matching(str(groups), factors):
            if any(factor in (own.conditions or ()) for own in stored):
                return [(own.conditions or {}).get(factor) for own in stored]
            return [getattr(own, factor) or "none" for own in stored]
        if not Path(groups).is_file():
            raise Refusal(
                f'groups: "{groups}" is no factor and no file; {did_you_mean(str(groups), factors)}'
            )
    given = groups if isinstance(groups, Mapping) else _read(Path(groups))
    by_id = {str(who): str(group) for who, group in given.items()}
    if len({own.person for own in stored if own.participant in by_id}) > len(
        by_id.keys() & {o.participant for o in stored}
    ):
        raise Refusal("groups: one ID stands for two people in these trials; choose one dataset")
    return [by_id.get(own.participant or "") for own in stored]


def _read(path: Path) -> dict[str, str]:
    groups: dict[str, str] = {}
    for line, row in read_table(path, ("participant", "group")):
        if not all(row.values()):
            raise Refusal(f"{path}: line {line}: needs both a participant and a group")
        if (
            groups.setdefault(row["participant"], row["group"]).casefold()
            != row["group"].casefold()
        ):
            raise Refusal(f'{path}: line {line}: "{row["participant"]}" is in two groups')
    return groups

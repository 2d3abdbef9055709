"""Inference and training, beside hmmlearn and dynamax."""

import time
from collections import defaultdict
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
from joblib import Parallel, delayed

from app.models.estimates import Estimate
from app.models.inferring import Surroundings, estimator_for
from app.models.operator_model import OperatorModel, load_model
from app.training import learners
from app.training.corpus import read_corpus
from app.training.forecasting import figures_by_fleet
from app.training.learners import TrainingOptions
from app.training.splits import Split, by_participant, by_person
from app.trial.runner import run_headless
from hmm.inference.tracking import follow
from hmm.labels import rule_labels
from hmm.learn.baum_welch import Options, baum_welch, random_start
from hmm.learn.context import fit
from hmm.learn.evaluation import figures_of
from hmm.learn.outlook import fit_queue_alone
from hmm.moments import ACTIVITIES
from sim.operators.expert import Expert
from tests.benchmarks.measuring import duke, report, spread, tenfold, timed, whole_process
from tests.helpers import config_of, reschu
from tests.hmm.oracle import in_hmmlearn

_UNSEEN = {"1", "5", "7", "11", "13", "19", "20", "36", "39", "40"}


def _by_command(events):
    cuts = [i for i, t in enumerate(events) if t.actor == "operator" or t[0] != events[i - 1][0]]
    return [events[first:end] for first, end in pairwise([*cuts, len(events)])]


def steps(folder):
    """From one command's or one instant's events to the estimate and alerts, with 12 vehicles."""
    configs = [config_of("duke-6", seed) for seed in range(1000, 1020)]
    trials = [run_headless(config, Expert(1500, 9000)).events for config in configs]
    for name in ("boussemart", "hsmm", "context", "outlook"):
        model, times_ms = load_model(name), defaultdict(list)
        for batches in map(_by_command, trials):
            estimator = estimator_for(model, Surroundings(configs[0].scenario.hazards))
            estimator.read(batches[0])
            for before, batch in pairwise(batches):
                first_ms = before[0].time_ms // 1000 * 1000 + 1000
                for second_ms in range(first_ms, batch[0].time_ms + 1, 1000):
                    _time(times_ms, estimator.advance, second_ms)
                _time(times_ms, estimator.read, batch)
        for kind, own in sorted(times_ms.items()):
            report(f"One step of {name}, {kind}, median / p99", spread(own, 3))


def _time(times_ms, step, argument):
    began = time.perf_counter()
    found = step(argument)
    took_ms = (time.perf_counter() - began) * 1000
    causes = {own.cause for own in found if isinstance(own, Estimate)}
    if causes:
        times_ms["any"].append(took_ms)
    if "action" in causes:
        times_ms["an action"].append(took_ms)


def _warm_up(folder, db):
    for method in ("hsmm", "context"):
        reschu(
            "train", "--method", method, "--states", 1, "--out", folder / "m.json", "--force", *db
        )


def training(folder):
    if not (db := duke(folder)):
        return
    _warm_up(folder, db)
    for size, data in (("", db), (", ten times the data", tenfold(folder))):
        for method in ("baum-welch", "supervised", "smooth", "hsmm", "context", "outlook"):
            train = "train", "--method", method, "--out", folder / "m.json", "--force"
            report(f"reschu train --method {method}{size}", whole_process(*train, *data))
        report(f"reschu evaluate{size}", whole_process("evaluate", *data))
    report("reschu compare", whole_process("compare", "--out", folder / "c.html", *db))


def agreement(folder):
    """How often the context model's likeliest state is the rule-made label, on held-out people."""
    if not (db := duke(folder)):
        return
    agrees = defaultdict(list)
    for seen, unseen in by_participant(read_corpus(db[1]).acted, 5, 0):
        model, names, _ = fit([t.trace for t in seen], [t.person for t in seen], 4)
        for trial in unseen:
            labelled = zip(trial.actions, rule_labels(trial.actions), strict=True)
            for (action, label), (_, belief) in zip(
                labelled, follow(model, trial.trace), strict=True
            ):
                kind = f"selections, {label}" if "select" in action.symbol else "operations"
                agrees[kind] += [names[belief.argmax()] == label] if label else []
    for kind, own in sorted(agrees.items()):
        if own:
            report(f"State as labelled: {kind}", f"{np.mean(own):.1%} of {len(own)}")


def unseen(folder):
    """The outlook model on the ten people who had no part in its design."""
    if not (db := duke(folder)):
        return
    trials = read_corpus(db[1]).acted
    split = Split(
        *(
            [t for t in trials if (t.stored.participant in _UNSEEN) == side]
            for side in (False, True)
        )
    )
    options = TrainingOptions([4], 1, 0, None)
    models = {
        name: getattr(learners, name)(split.seen, options)[:2] for name in ("context", "outlook")
    }
    models["queue alone"] = fit_queue_alone([t.packed for t in split.seen]), ACTIVITIES
    for name, (model, names) in models.items():
        scores = split.outlook_scores(OperatorModel(name, model, names, {}))
        figures = figures_of(by_person(split.sums(model))) | figures_by_fleet(scores)
        report(name, ", ".join(f"{k} {v:.3f}" for k, v in figures.items() if isinstance(v, float)))


def _symbols(db):
    return [trial.symbols for trial in read_corpus(db[1]).trials]


def hmmlearn(folder):
    """Both from the same starts, with the same stopping rule and cores. It takes five minutes."""
    if not (db := duke(folder)):
        return
    _warm_up(folder, db)
    ours = whole_process("train", "--out", folder / "m.json", "--force", *db)
    report("reschu train, 2 to 15 states, 32 restarts", ours)
    report("  its lowest BIC", f"{load_model(folder / 'm.json').provenance['bic']:.3f}")
    trials = _symbols(db)
    column, lengths = np.concatenate(trials)[:, None], [len(trial) for trial in trials]

    def bic_in_hmmlearn(states, restart):
        start = random_start(states, 19, 0, restart)
        oracle = in_hmmlearn(start, n_iter=200, tol=0.01, implementation="scaling")
        return oracle.fit(column, lengths).bic(column, lengths)

    jobs = [delayed(bic_in_hmmlearn)(n, restart) for n in range(15, 1, -1) for restart in range(32)]
    bics = []
    report("  hmmlearn", f"{timed(lambda: bics.extend(Parallel(-1)(jobs))):.0f} s")
    report("  its lowest BIC", f"{min(bics):.3f}")


def dynamax(folder):
    """Run it with `uv run --with dynamax`. Both make 25 iterations from 16 starts of each size.

    dynamax needs trials of equal length, so it gets the same actions cut into equal pieces. It is
    timed with the starts one after another and side by side, and the quicker time counts.
    """
    if not find_spec("dynamax"):
        report("dynamax", "skipped: not installed")
        return
    if not (db := duke(folder)):
        return
    import jax
    from dynamax.hidden_markov_model import CategoricalHMM

    trials, ours, theirs = _symbols(db), {}, {}
    pieces = jax.numpy.array(np.concatenate(trials).reshape(116, -1, 1))
    options = Options(max_iterations=25, tolerance=-np.inf)
    for states in (4, 8, 15):
        hmm = CategoricalHMM(states, 1, 19)
        drawn = [hmm.initialize(jax.random.PRNGKey(restart)) for restart in range(16)]

        def iterate(parameters, _, hmm=hmm, properties=drawn[0][1]):
            counts, _ = jax.vmap(lambda piece: hmm.e_step(parameters, piece))(pieces)
            memory = hmm.initialize_m_step_state(parameters, properties)
            return hmm.m_step(parameters, properties, counts, memory)[0], None

        def climb(start, iterate=iterate):
            return jax.lax.scan(iterate, start, length=25)[0]

        stacked = jax.tree.map(lambda *parts: jax.numpy.stack(parts), *(p for p, _ in drawn))
        ways = [jax.jit(jax.vmap(climb)), jax.jit(lambda all_, f=climb: jax.lax.map(f, all_))]
        compiled = [way.lower(stacked).compile() for way in ways]
        theirs[states] = min(
            timed(lambda c=c, s=stacked: jax.block_until_ready(c(s))) for c in compiled
        )
        halves = [[random_start(states, 19, 0, 8 * h + n) for n in range(8)] for h in (0, 1)]
        jobs = [delayed(baum_welch)(trials, half, options) for half in halves]
        ours[states] = min(timed(lambda j=jobs: Parallel(2, prefer="threads")(j)) for _ in range(2))
        figures = (f"{times[states] / 0.4:.2f}" for times in (ours, theirs))  # 400 iterations
        report(f"One iteration, {states} states: ours / dynamax", " / ".join(figures) + " ms")

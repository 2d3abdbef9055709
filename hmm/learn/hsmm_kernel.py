"""Forward-backward over the spells of a hidden semi-Markov model, compiled."""

import numpy as np

from hmm.inference.hsmm import NEGLIGIBLE
from hmm.learn.compiling import compiled
from hmm.model import Array, Symbols


@compiled
def _survival(log_s: float, log_median: float, spread: float) -> float:
    return float(1 / (1 + np.exp(min((log_s - log_median) / spread, 200.0))))


@compiled
def spell_counts(
    ends: Symbols,
    gaps_s: Array,
    likelihood: Array,
    initial: Array,
    transition: Array,
    durations: Array,
) -> tuple[float, Array, Array, Array, Array]:
    """Run over all trials, end to end. `likelihood` (steps, N) holds P(gap, action | state).

    Return the log-likelihood, P(state at each step | its whole trial), the expected first states
    and transitions, and the slopes by `durations`. Memory grows only with the number of steps.
    """
    steps, n = likelihood.shape
    clock = np.zeros(steps + 1)
    for t in range(steps):
        clock[t + 1] = clock[t] + gaps_s[t]
    begins, ending = np.zeros((steps + 1, n)), np.zeros((steps, n))
    joint, lasted, evidence = np.zeros((steps, n)), np.ones((steps, n)), np.zeros(steps)
    until = np.zeros((steps, n), dtype=np.int64)  # the last step to which a spell was followed
    future, after = np.zeros((steps + 1, n)), np.zeros((steps, n))
    belief, starts, moves = np.zeros((steps + 1, n)), np.zeros(n), np.zeros((n, n))
    by_duration, log_likelihood = np.zeros((2, n)), 0.0

    first = 0
    for end in ends:
        oldest = first
        for t in range(first, end):
            for k in range(n):
                begins[t, k] = initial[k] if t == first else 0.0
                for i in range(n if t > first else 0):
                    begins[t, k] += ending[t - 1, i] * transition[i, k]
                joint[t, k], until[t, k] = begins[t, k], t
            for s in range(oldest, t + 1):
                for k in range(n):
                    evidence[t] += joint[s, k] * likelihood[t, k]
            log_likelihood += np.log(evidence[t])
            for s in range(oldest, t + 1):
                log_age, alive = np.log(clock[t + 1] - clock[s]), False
                for k in range(n):
                    if joint[s, k] > 0:
                        now = joint[s, k] * likelihood[t, k] / evidence[t]
                        left = _survival(log_age, durations[0, k], durations[1, k])
                        going_on = now * (left / lasted[s, k])
                        ending[t, k] += now - going_on
                        joint[s, k] = going_on if going_on > NEGLIGIBLE else 0.0
                        lasted[s, k], until[s, k], alive = left, t, True
                if s == oldest and not alive:
                    oldest += 1

        for s in range(end - 1, first - 1, -1):
            for k in range(n):
                for j in range(n if s < end - 1 else 0):
                    after[s, k] += transition[k, j] * future[s + 1, j]
                    moves[k, j] += ending[s, k] * transition[k, j] * future[s + 1, j]
            for k in range(n):
                log_median, spread = durations[0, k], durations[1, k]
                carried, had, had_slope, had_score = 1.0, 1.0, 0.0, 0.0
                for t in range(s, until[s, k] + 1):
                    carried *= likelihood[t, k] / evidence[t]
                    # The trial's end cuts its last spell short, however long that would have been.
                    left, slope, score, weight = 0.0, 0.0, 0.0, carried
                    if t < end - 1:
                        log_age = np.log(clock[t + 1] - clock[s])
                        left, weight = _survival(log_age, log_median, spread), carried * after[t, k]
                        slope, score = left * (1 - left) / spread, (log_age - log_median) / spread
                    future[s, k] += weight * (had - left)
                    weight *= begins[s, k]
                    belief[s, k] += weight * (had - left)
                    belief[t + 1, k] -= weight * (had - left)
                    by_duration[0, k] += weight * (had_slope - slope)
                    by_duration[1, k] += weight * (had_slope * had_score - slope * score)
                    had, had_slope, had_score = left, slope, score
        for k in range(n):
            starts[k] += initial[k] * future[first, k]
        first = end
    for t in range(1, steps):  # until here, `belief` held only its changes
        for k in range(n):
            belief[t, k] += belief[t - 1, k]
    return log_likelihood, belief[:steps], starts, moves, by_duration

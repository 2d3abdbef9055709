"""The expectation step of Baum-Welch, compiled.

Restarts run side by side along each array's last axis, its lanes, which the compiler turns into
vector instructions. Lanes never mix, so a restart's result does not depend on its neighbours.
"""

import numba
import numpy as np

from hmm.model import Array, Symbols

LANES = 32


@numba.njit(cache=True, nogil=True, error_model="numpy")
def expected_counts(
    symbols: Symbols, ends: Symbols, initial: Array, transition: Array, emission: Array
) -> tuple[Array, Array, Array, Array]:
    """Log-likelihoods and the sums of equations 13 and 14 in Boussemart et al. (2011).

    `symbols` holds all trials end to end, and `ends` where each stops. The counts are shaped like
    the parameters: initial (N, lanes), transition (N, N, lanes), emission (M, N, lanes).
    """
    states, lanes = initial.shape  # a constant here would be unrolled instead of vectorised
    log_likelihood = np.zeros(lanes)
    starts, moves = np.zeros_like(initial), np.zeros_like(transition)
    emitted = np.zeros_like(emission)
    longest = max(ends[0], np.max(ends[1:] - ends[:-1]) if len(ends) > 1 else 0)
    alpha, scale = np.empty((longest, states, lanes)), np.empty((longest, lanes))
    beta, weighted = np.empty((states, lanes)), np.empty((states, lanes))
    total = np.empty(lanes)

    first = 0
    for end in ends:
        steps = end - first
        for t in range(steps):
            symbol = symbols[first + t]
            for j in range(states):
                for lane in range(lanes):
                    total[lane] = initial[j, lane] if t == 0 else 0.0
                for i in range(states if t else 0):
                    for lane in range(lanes):
                        total[lane] += alpha[t - 1, i, lane] * transition[i, j, lane]
                for lane in range(lanes):
                    alpha[t, j, lane] = total[lane] * emission[symbol, j, lane]
            total[:] = 0.0
            for j in range(states):
                for lane in range(lanes):
                    total[lane] += alpha[t, j, lane]
            for lane in range(lanes):
                log_likelihood[lane] += np.log(total[lane])
                scale[t, lane] = 1.0 / total[lane]
            for j in range(states):
                for lane in range(lanes):
                    alpha[t, j, lane] *= scale[t, lane]

        beta[:] = 1.0
        for t in range(steps - 1, -1, -1):
            symbol = symbols[first + t]
            for j in range(states):
                for lane in range(lanes):
                    emitted[symbol, j, lane] += alpha[t, j, lane] * beta[j, lane]
                    weighted[j, lane] = emission[symbol, j, lane] * beta[j, lane] * scale[t, lane]
            if t == 0:
                starts += alpha[0] * beta
                break
            for i in range(states):
                total[:] = 0.0
                for j in range(states):
                    for lane in range(lanes):
                        total[lane] += transition[i, j, lane] * weighted[j, lane]
                        moves[i, j, lane] += alpha[t - 1, i, lane] * weighted[j, lane]
                for lane in range(lanes):
                    beta[i, lane] = total[lane]
        first = end
    return log_likelihood, starts, moves * transition, emitted

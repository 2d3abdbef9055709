"""Baum-Welch, compiled. Restarts run side by side in the last axis of each array, its lanes.

Lanes never mix, so a restart's result does not depend on its neighbours. The parameters' shapes are
initial (N, LANES), transition (N, N, LANES) and emission (M, N, LANES).
"""

import numba
import numpy as np

from hmm.learn.compiling import compiled
from hmm.learn.lanes import LANES, load, multiply_add, splat, store
from hmm.model import Array, Symbols

_LOG_EVERY = 8  # steps; a product of this many evidences cannot underflow
_BLOCK = 16  # steps whose messages fit the fastest cache together


@numba.njit(inline="always")
def _sum_products(
    out: Array,
    at: int,
    keep: bool,
    width: int,
    count: int,
    xs: Array,
    x: int,
    x_step: int,
    rows: Array,
) -> None:
    """Set out[at + j] to the sum over k of xs[x + k × x_step] × rows[k × width + j], or add it.

    Four sums run at once, because each addition must wait for the one before it.
    """
    zero, j = splat(0.0), 0
    while j + 4 <= width:
        a, b, c, d = zero, zero, zero, zero
        for k in range(count):
            factor, first = load(xs, x + k * x_step), k * width + j
            a = multiply_add(factor, load(rows, first), a)
            b = multiply_add(factor, load(rows, first + 1), b)
            c = multiply_add(factor, load(rows, first + 2), c)
            d = multiply_add(factor, load(rows, first + 3), d)
        store(out, at + j, load(out, at + j) + a if keep else a)
        store(out, at + j + 1, load(out, at + j + 1) + b if keep else b)
        store(out, at + j + 2, load(out, at + j + 2) + c if keep else c)
        store(out, at + j + 3, load(out, at + j + 3) + d if keep else d)
        j += 4
    if j < width:
        # The last one to three. Repeating the last column keeps this as quick as a full four.
        second, third = min(1, width - 1 - j), width - 1 - j
        a, b, c = zero, zero, zero
        for k in range(count):
            factor, first = load(xs, x + k * x_step), k * width + j
            a = multiply_add(factor, load(rows, first), a)
            b = multiply_add(factor, load(rows, first + second), b)
            c = multiply_add(factor, load(rows, first + third), c)
        if keep:
            a, b, c = (
                a + load(out, at + j),
                b + load(out, at + j + second),
                c + load(out, at + j + third),
            )
        store(out, at + j, a)
        store(out, at + j + second, b)
        store(out, at + j + third, c)


@compiled
def _aligned(rows: int) -> Array:
    """Zeros, placed so that no row straddles two cache lines."""
    spare = np.zeros((rows + 1) * LANES)
    skip = (-(spare.ctypes.data // 8)) % LANES
    return spare[skip : skip + rows * LANES]


@compiled
def expected_counts(
    symbols: Symbols, ends: Symbols, initial: Array, transition: Array, emission: Array
) -> tuple[Array, Array, Array, Array]:
    """Log-likelihoods and the sums of equations 13 and 14 in Boussemart et al. (2011).

    `symbols` holds all trials end to end, and `ends` where each stops. The counts are shaped like
    the parameters.
    """
    n, alphabet = initial.shape[0], emission.shape[0]
    longest = ends[0]
    for trial in range(1, len(ends)):
        longest = max(longest, ends[trial] - ends[trial - 1])
    # Plain loops throughout, because numba takes seconds to compile each array expression.
    forth, back, emits = _aligned(n * n), _aligned(n * n), _aligned(alphabet * n)
    for row in range(n * n):
        store(forth, row, load(transition, row))
        store(back, row % n * n + row // n, load(transition, row))
    for row in range(alphabet * n):
        store(emits, row, load(emission, row))
    alpha, scale, weighted = _aligned(longest * n), _aligned(longest), _aligned((_BLOCK + 1) * n)
    beta, product = _aligned(n), _aligned(1)
    starts, moves, emitted = _aligned(n), _aligned(n * n), _aligned(alphabet * n)
    log_likelihood, one = np.zeros(LANES), splat(1.0)

    first = 0
    for end in ends:
        steps, evidence = end - first, one
        for t in range(steps):
            here, symbol, total = t * n, symbols[first + t] * n, splat(0.0)
            if t:
                _sum_products(alpha, here, False, n, n, alpha, here - n, 1, forth)
            # Each message is left unscaled until the next step, so no step waits for a division.
            before = load(scale, t - 1) if t else one
            for j in range(n):
                predicted = load(alpha, here + j) * before if t else load(initial, j)
                joint = predicted * load(emits, symbol + j)
                store(alpha, here + j, joint)
                total = total + joint
            store(scale, t, one / total)
            evidence = evidence * total
            if t % _LOG_EVERY == _LOG_EVERY - 1 or t == steps - 1:
                store(product, 0, evidence)
                evidence = one
                for lane in range(LANES):
                    log_likelihood[lane] += np.log(product[lane])

        for j in range(n):
            store(beta, j, one)
        block_end = steps
        for t in range(steps - 1, -1, -1):
            here, symbol, slot = t * n, symbols[first + t] * n, (t - 1) % _BLOCK * n
            for j in range(n):
                scaled = load(beta, j) * load(scale, t)
                posterior = load(alpha, here + j) * scaled
                store(emitted, symbol + j, load(emitted, symbol + j) + posterior)
                if t:
                    store(weighted, slot + j, scaled * load(emits, symbol + j))
                else:
                    store(starts, j, load(starts, j) + posterior)
            if t == 0:
                break
            _sum_products(beta, 0, False, n, n, weighted, slot, 1, back)
            for j in range(n):
                store(weighted, slot + j, load(weighted, slot + j) * load(scale, t - 1))
            if slot == 0:
                for i in range(n):
                    _sum_products(
                        moves, i * n, True, n, block_end - t, alpha, here - n + i, n, weighted
                    )
                block_end = t
        first = end
    for row in range(n * n):
        store(moves, row, load(moves, row) * load(forth, row))
    return (
        log_likelihood,
        starts.reshape(initial.shape),
        moves.reshape(transition.shape),
        emitted.reshape(emission.shape),
    )


@compiled
def _into_shares(counts: Array, pseudo_count: float, shares: Array) -> None:
    """Normalise counts, keeping an unused state from dividing 0 by 0."""
    extra, total = pseudo_count + 1e-300, 0.0
    for count in counts:
        total += count + extra
    for index in range(len(counts)):
        shares[index] = (counts[index] + extra) / total


@compiled
def improve(
    symbols: Symbols,
    ends: Symbols,
    initial: Array,
    transition: Array,
    emission: Array,
    history: Array,
    lengths: Symbols,
    tolerance: float,
    pseudo_count: float,
) -> None:
    """Iterate, in place, until some lane has converged or filled its row of `history`.

    `lengths` counts each lane's entries there. A finished lane keeps the parameters of its last
    entry, and its count becomes -1 minus that count. Refill it with a count of 0, or leave it idle.
    """
    some_finished = False
    while not some_finished:
        counts = expected_counts(symbols, ends, initial, transition, emission)
        log_likelihood, starts, moves, emitted = counts
        for lane in range(LANES):
            at = lengths[lane]
            if at < 0:
                continue
            history[lane, at] = log_likelihood[lane]
            gain = history[lane, at] - history[lane, at - 1] if at > 0 else np.inf
            if gain < tolerance or at + 1 == history.shape[1]:
                some_finished = True
                lengths[lane] = -(at + 2)
            else:
                lengths[lane] = at + 1
                _into_shares(starts[:, lane], pseudo_count, initial[:, lane])
                for state in range(initial.shape[0]):
                    _into_shares(moves[state, :, lane], pseudo_count, transition[state, :, lane])
                    _into_shares(emitted[:, state, lane], pseudo_count, emission[:, state, lane])

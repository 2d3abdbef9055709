"""How often each kind of test rejects a true null, and how near `power` is to the closed form."""

from itertools import product

from scipy import stats

from app.analysis.statistics import power
from app.common.workers import in_processes
from tests.app.analysis.statistics.made_up import design_of, null_rejections
from tests.benchmarks.measuring import report

STUDIES = 4000
NULLS = {
    "within 2 x 3, 8 people": (((), [2, 3]), [8], {}),
    "within 4, 12 people": (((), [4]), [12], {}),
    "between 2 x 2, 5 to 12 each": (([2, 2], ()), [5, 12, 7, 9], {}),
    "mixed 2 x 3, 6 and 10": (([2], [3]), [6, 10], {}),
    "  15 % missing, spherical": (([2], [3]), [6, 10], {"missing": 0.15, "is_spherical": True}),
    "  15 % missing": (([2], [3]), [6, 10], {"missing": 0.15}),
    "within 2 x 2, 12 people, 15 % missing": (((), [2, 2]), [12], {"missing": 0.15}),
    "within 4, 12 people, 15 % missing": (((), [4]), [12], {"missing": 0.15}),
}


def _null(shape, sizes, how):
    return null_rejections(design_of(*shape), sizes, STUDIES, 2027, **how)


def statistics(folder):
    for name, shares in zip(NULLS, in_processes(_null, list(NULLS.values())), strict=True):
        plain = [share for kind, share in shares.items() if kind.startswith("uncorrected")]
        worst = max(shares, key=shares.get)
        report(
            name,
            f"uncorrected {min(plain):.1%} to {max(plain):.1%}; most {shares[worst]:.1%}, {worst}",
        )
    errors = []
    shapes = [((), [2], "a"), ([2], (), "g"), ([4], (), "g"), ([2], [2], "ga"), ([3], [4], "g")]
    for (between, within, effect), eta2, people in product(shapes, (0.02, 0.1, 0.3), (24, 48, 120)):
        own = (design := design_of(between, within)).effect(effect)
        dfs = len(own.between), people - len(design.groups)
        known = stats.ncf.sf(stats.f.isf(0.05, *dfs), *dfs, people * eta2 / (1 - eta2))
        errors.append(abs(power.power(power.stated(own, eta2), people, 0.05, 0) - known))
    report(
        f"Power against the closed form, worst of {len(errors)}", f"{100 * max(errors):.1f} points"
    )

import re
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from scipy import stats

from app import api
from app.analysis.exclusions import reasons_to_exclude
from app.common import codebook
from app.common.errors import Refusal
from app.report.methods import cronbachs_alpha
from app.store.database import Database
from app.study.analysis_plan import Exclusions
from tests.app.analysis.statistics.made_up import run_r
from tests.app.report.conftest import STUDY
from tests.app.study.studies import TWO_BY_THREE, rehearse, write_study
from tests.helpers import read_csv, reschu, reschu_json

SIMULATED = {"include": ["simulated"]}


def reported(db, folder, *more):
    reschu("report", "--db", db, "--out", folder / "r.html", "--figures", folder, *more)
    return (folder / "r.html").read_text("utf-8")


def with_a_trial_unfinished(finished, folder):
    db = shutil.copy(finished, folder / "holed.db")
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE trials SET status = 'aborted' WHERE id IN (2, 9)")
    return db


@pytest.mark.slow
def test_the_report_follows_the_plan_and_marks_synthetic_data(finished, tmp_path):
    page = reported(finished, tmp_path, "--include", "simulated")
    tests, contrasts = read_csv(tmp_path / "tests.csv"), read_csv(tmp_path / "contrasts.csv")
    primary = {(row["measure"], row["effect"]) for row in tests if row["family"] == "primary"}
    assert primary == {
        *(("Actions", effect) for effect in ("load", "load:-aid", "load:phase")),
        *(("NASA-TLX, raw", effect) for effect in ("load", "load:-aid")),
    }
    planned = {row["contrast"] for row in contrasts if row["family"] == "primary"}
    assert planned == {"high − low", "'=mid − low, at -aid = <b>ön</b>"}
    assert {row["measure"] for row in tests} <= {
        r["measure"] for r in read_csv(tmp_path / "summary.csv")
    }
    assert {row["synthetic"] for row in (*tests, *contrasts)} == {"1"} and "<b>" not in page

    assert page.index("are synthetic") < page.index("Primary results") < page.index('id="quality"')
    assert all(f'id="{link}"' in page for link in re.findall(r'<a href="#(\w+)"', page))
    for table in re.findall(r"(?s)<table>.*?</table>", page):
        assert "synthetic" in table.lower()
    charts = sorted(tmp_path.glob("*.svg"))
    assert {path.name.split("-")[0] for path in charts} >= {"01", "order", "phase", "minute"}
    for path in charts:
        svg = path.read_text("utf-8")
        assert "Synthetic data" in svg and 'width="240.9' in svg  # 85 mm, in points
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    methods = (tmp_path / "methods.md").read_text("utf-8")
    for fact in (
        "12 participants, with 3 trials each",
        "finished by 1 person",
        "16 hazards",
        "**[Ages.]**",
    ):
        assert fact in methods


@pytest.mark.slow
@pytest.mark.parametrize("is_holed", [False, True])
def test_the_r_script_gets_the_same_from_the_export(finished, tmp_path, is_holed):
    db = with_a_trial_unfinished(finished, tmp_path) if is_holed else finished
    page = reported(db, tmp_path, "--include", "simulated")
    assert ("2 of 36 cells are missing, so this is a mixed model of all 12" in page) == is_holed
    reschu("export", "--db", db, "--out", tmp_path / "tables", "--no-pointer")
    tests, contrasts = (
        api.anova(db, **SIMULATED),
        api.contrasts(db, **SIMULATED).filter(family="primary"),
    )
    known, compared = run_r(tmp_path / "analysis.R", tmp_path / "tables"), 0
    in_r = [
        float(rows[0][key]) for _, rows in known for key in rows[0].keys() & {"p.value", "p_val"}
    ]
    assert contrasts["p"].to_list() == pytest.approx(in_r, rel=2e-3) and len(in_r) == 4
    for title, rows in known:
        for row in (row for row in rows if "Pr(>F)" in row):
            factors = set(row[""].replace("f_", "").replace("f2", "-aid").split(":"))
            if ("phase" in factors) == ("by phase" in title):
                own = tests.filter(measure=title.partition(", by phase")[0]).iter_rows(named=True)
                (ours,) = (r for r in own if set(r["effect"].split(":")) == factors)
                assert ours["p"] == pytest.approx(float(row["Pr(>F)"]), rel=2e-3)
                compared += 1
    assert compared == 10


@pytest.mark.slow
def test_the_first_sessions_plan_holds_and_its_rules_exclude(tmp_path, database):
    text = TWO_BY_THREE.replace("[[factors]]", '[analysis]\nprimary = "idle_s"\n[[factors]]', 1)
    rehearse(write_study(tmp_path, text), database, "first")
    later = write_study(tmp_path, text.replace('"idle_s"', '"score"\nexclude.least_actions = 99'))
    rehearse(later, database, "second")
    page = reported(database.path, tmp_path, "--include", "simulated")
    assert "plan has changed since the first" in page and "No rules were set" in page
    assert "Nothing was tested: there are fewer than five people" in page
    assert re.search(r'Idle time[^<]*<span class="tag">primary', page)
    assert read_csv(tmp_path / "tests.csv") == []
    with pytest.warns(UserWarning, match="fewer than five"):
        assert api.anova(database.path, **SIMULATED).is_empty()


@pytest.mark.slow
def test_an_excluded_trial_is_listed_and_counts_nowhere(finished, tmp_path):
    actions = api.read_table(finished, "trials")["actions"]
    least, db = int(actions.min()) + 1, tmp_path / "a.db"
    study = write_study(
        tmp_path, STUDY.replace("[analysis]", f"[analysis]\nexclude.least_actions = {least}")
    )
    with Database(db, create=True) as database:
        for number in range(12):
            rehearse(study, database, f"p{number}")
    page, gone = reported(db, tmp_path, "--include", "simulated"), (actions < least).sum()
    excluded = read_csv(tmp_path / "exclusions.csv")
    assert [int(row["trial_id"]) for row in excluded] == (
        (actions < least).arg_true() + 1
    ).to_list()
    assert f"only {least - 1} actions" in page and f"{36 - gone} trials by" in page
    for measure in ("Score", "NASA-TLX, raw"):
        rows = (row for row in read_csv(tmp_path / "summary.csv") if row["measure"] == measure)
        assert sum(int(row["people"]) for row in rows) == 36 - gone


def test_each_rule_has_its_reason_and_passes_over_what_is_unknown():
    rules = Exclusions(most_stalled_s=5, most_gaze_loss=0.2, least_actions=1, most_failed_checks=1)
    worst = {"stalled_s": 5.5, "gaze_loss": 0.25, "actions": 0}
    assert "; ".join(reasons_to_exclude(worst, 2, rules)) == (
        "stalled for 5.5 s; 25.0% of gaze lost; no activity; the person failed a check 2 times"
    )
    for trial in ({}, {"stalled_s": 5, "gaze_loss": 0.2, "actions": 1}):
        assert not list(reasons_to_exclude(trial, 1, rules))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"tlx_raw"', '"tlx_rw"', 'no measure "tlx_rw"; did you mean'),
        ('"load:phase"', '"load:visit"', "one or more of load, -aid, phase"),
        ('"HIGH"', '"huge"', 'contrasts, item 1: load has no level "huge"'),
        ('"HIGH"', '"Low"', "two different ones"),
        ('primary = ["Actions", "tlx_raw"]', "", "so name those"),
    ],
)
def test_a_plan_is_checked_beforehand(tmp_path, old, new, cause):
    with pytest.raises(Refusal, match=cause):
        write_study(tmp_path, STUDY.replace(old, new))


def test_a_plan_adds_no_file_to_the_study(tmp_path):
    codebook._book.cache_clear()
    assert not [name for name in write_study(tmp_path, STUDY).files.checksums if "codebook" in name]


def test_cronbachs_alpha_of_a_hand_worked_case():
    # The items' variances are 2 and 2, and their sum's is 7.2.
    values = np.array([[1, 2], [2, 1], [3, 3], [4, 5], [5, 4]])
    assert cronbachs_alpha(values) == pytest.approx(2 * (1 - 4 / 7.2))
    assert cronbachs_alpha(np.ones((9, 3))) is None


@pytest.mark.filterwarnings("ignore:skipped")
def test_fleet_size_in_the_duke_logs(duke_logs, tmp_path):
    api.import_logs(db := tmp_path / "duke.db", duke_logs)
    trials = api.read_table(db, "trials").filter(status="complete")
    means = trials.pivot("scenario", index="participant", values="score", aggregate_function="mean")
    known = stats.ttest_rel(means["duke-6"], means["duke-4"])
    own = api.anova(db).filter(measure="Score").row(0, named=True)
    assert (own["f"], own["df2"]) == pytest.approx((known.statistic**2, 28))


def test_power_from_a_stated_size_fills_whole_sets_of_orders():
    # A paired t test needs 34 people for d = 0.5 at alpha 0.05, and 41 at 0.025.
    result = reschu_json("power", "example", "--d", 0.5, "--effect", "fleet")
    (curve,) = result["curves"]
    assert (curve["needed"], curve["set_size"], curve["alpha"]) == (44, 4, 0.025)
    assert all(own["low"] <= own["power"] <= own["high"] for own in curve["points"])
    assert result == api.power(study="example", d=0.5, effect="fleet")
    assert api.power(study="example", eta2=0)["curves"][0]["needed"] is None
    for wrong, cause in (
        ({"study": "example"}, "an effect size"),
        ({"study": "example", "d": 1, "eta2": 0.1}, "not both"),
        ({"study": "adaptive", "d": 1, "effect": "automation"}, "needs --eta2"),
        ({"study": "pickett", "d": 1}, "no factor"),
        ({"study": "example", "d": 1, "effect": "flet"}, "did you mean"),
    ):
        with pytest.raises(Refusal, match=cause):
            api.power(**wrong)


@pytest.mark.slow
def test_power_from_user_models_says_what_they_lack(finished, tmp_path):
    on = "--db", finished, "--include", "simulated", "--measure", "actions"
    assert (
        "understate how people differ" in reschu("power", *on, "--out", tmp_path / "p.html").stdout
    )
    assert "synthetic" in (tmp_path / "p.html").read_text("utf-8")
    curves = api.power(finished, measure="actions", **SIMULATED)["curves"]
    assert [own["effect"] for own in curves if "−" not in own["effect"]] == [
        "load",
        "load:-aid",
        "load:phase",
    ]
    for own in curves:
        assert (own["hopeful"] or 1e9) <= (own["needed"] or 1e9) <= (own["cautious"] or 1e9)
        assert all(point["people"] % 12 == 0 for point in own["points"])


def test_export_chooses_trials_only_if_asked_and_can_have_decimal_commas(finished, tmp_path):
    db = with_a_trial_unfinished(finished, tmp_path)
    assert reschu_json("export", "--db", db, "--out", tmp_path / "all")["rows"]["trials"] == 36
    options = "--include", "simulated", "--decimal-comma"
    assert (
        reschu_json("export", "--db", db, "--out", tmp_path / "b", *options)["rows"]["trials"] == 34
    )
    commas = pl.read_csv(tmp_path / "b/trials.csv", separator=";", decimal_comma=True)
    known = pl.read_parquet(tmp_path / "b/trials.parquet")
    assert commas["utilisation"].to_list() == known["utilisation"].to_list()
    assert commas["position"].to_list()[:2] == [1, 3]

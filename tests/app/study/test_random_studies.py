"""Random study files, against a plain reading of each that shares no code with the program."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from random import Random
from statistics import fmean

import pytest

from app.analysis.selection import choose
from app.api import read_tables
from app.report.study_report import write_report
from app.store.reader import snapshot
from app.study.items import Response
from tests.app.study.studies import rehearse, write_study
from tests.app.study.test_dropouts import Scripted
from tests.helpers import read_csv, seeds

QUESTIONNAIRE = """
items = [{{ id = "x", type = "number", text = "?" }}]
scales = [{{ name = "{0}", items = ["x"] }}]
"""
DEFAULTS = {"hazards.count": 12, "targets.land": 4, "fleet.disabling_damage": 6}


def draw_study(random):
    """Each factor varies a key of its own, by settings or by scenario files."""
    keys, factors = random.sample(list(DEFAULTS), 3), []
    for number in range(random.randint(0, 2)):
        levels = [
            {"name": f"l{number}{n}", "value": random.choice([n + 1, n + 1, None])}
            for n in range(random.randint(2, 3))
        ]
        varies = random.choice(["within", "within", "between"])
        by_file = number == 0 and random.random() < 0.4
        factors.append(
            {"name": f"f{number}", "varies": varies, "key": keys[number], "by_file": by_file}
            | {"levels": levels}
        )

    def steps(count, per_condition, types=("trial", "questionnaire", "instructions", "practice")):
        free = [k for k in DEFAULTS if not any(f["by_file"] and f["key"] == k for f in factors)]
        return [
            {"type": random.choice(types), "per_condition": per_condition}
            | {"repeat": random.randint(1, 2), "settings": {random.choice(free): 5}}
            for _ in range(count)
        ]

    block = steps(random.randint(0, 2), True) + steps(1, True, ["trial"])
    block += steps(random.randint(1, 2), True, ["questionnaire"])
    random.shuffle(block)
    return factors, steps(random.randint(0, 2), False) + block + steps(random.randint(0, 2), False)


def write(folder, factors, steps):
    lines = ['name = "s"']
    for factor in factors:
        lines += ["[[factors]]", 'name = "{name}"\nvaries = "{varies}"'.format(**factor)]
        for level in factor["levels"]:
            lines += ["[[factors.levels]]", f'name = "{level["name"]}"']
            if level["value"] and factor["by_file"]:
                own = f'based_on = "pickett"\n{factor["key"]} = {level["value"]}'
                (folder / f"{level['name']}.toml").write_text(own)
                lines.append(f'scenario = "{level["name"]}.toml"')
            elif level["value"]:
                lines.append(f"settings.{factor['key']} = {level['value']}")
    for number, step in enumerate(steps):
        lines += ["[[steps]]", f'type = "{step["type"]}"']
        lines.append(f"per_condition = {json.dumps(step['per_condition'])}")
        if step["type"] == "questionnaire":
            (folder / f"q{number}.toml").write_text(QUESTIONNAIRE.format(f"scale{number}"))
            lines.append(f'questionnaire = "q{number}.toml"')
        elif step["type"] == "instructions":
            lines.append('text = "Read this."')
        else:
            lines += ['scenario = "pickett"', "duration_s = 1"]
            lines += [f"settings.{key} = {value}" for key, value in step["settings"].items()]
            lines += [f"repeat = {step['repeat']}"] * (step["type"] == "trial")
    return write_study(folder, "\n".join(lines))


def read_plainly(factors, steps, between, within_in_turn):
    """The steps that one participant meets: each with its number in the file and its levels."""
    block = [n for n, step in enumerate(steps) if step["per_condition"]]
    met = [(n, between) for n in range(block[0])]
    met += [(n, between | within) for within in within_in_turn for n in block]
    met += [(n, between) for n in range(block[-1] + 1, len(steps))]
    return [
        (n, levels)
        for n, levels in met
        for _ in range(steps[n]["repeat"] if steps[n]["type"] == "trial" else 1)
    ]


def settings_of(factors, step, levels):
    settings = DEFAULTS | step["settings"]
    for factor in factors:
        for level in factor["levels"]:
            if level["name"] == levels.get(factor["name"]) and level["value"]:
                settings[factor["key"]] = level["value"]
    return settings


class Participant(Scripted):
    """It answers with numbers that are all different, and some of its missions are ended."""

    def __init__(self, database, random):
        super().__init__(database, ends={n for n in range(99) if random.random() < 0.2})
        self._random = random

    def ask(self, query, details, options):
        return self._random.choice(options)

    def questionnaire(self, step, items, store):
        store({"x": Response(self._random.randrange(10**6))}, 1)


@pytest.mark.parametrize("seed", seeds(25, quick=2))
def test_trials_and_answers_agree_with_the_file(seed, tmp_path, database):
    random = Random(seed)
    factors, steps = draw_study(random)
    study = write(tmp_path, factors, steps)
    for participant in "abc":
        rehearse(study, database, participant, Participant(database, random))
    tables = read_tables(database.path, "trials", "answers")
    with closing(sqlite3.connect(database.path)) as connection:
        stored = dict(connection.execute("SELECT id, scenario_json FROM trials"))

    def levels_in(row, varies=("within", "between")):
        own = {f["name"]: row[f"factor_{f['name']}"] for f in factors if f["varies"] in varies}
        return {name: level for name, level in own.items() if level}

    ratings = defaultdict(lambda: defaultdict(list))
    for participant in "abc":
        trials, answers = (t.filter(participant=participant).to_dicts() for t in tables.values())
        # Which order they had is the square's business. It is read from their trials.
        in_turn = [levels_in(trial, ["within"]) for trial in trials]
        in_turn = list({str(levels): levels for levels in in_turn if levels}.values()) or [{}]
        met = read_plainly(factors, steps, levels_in(trials[0], ["between"]), in_turn)
        missions = [
            n for n, (s, _) in enumerate(met, 1) if steps[s]["type"] in ("trial", "practice")
        ]
        assert list(dict.fromkeys(trial["step"] for trial in trials)) == missions
        for trial in trials:
            number, levels = met[trial["step"] - 1]
            scenario = json.loads(stored[trial["trial_id"]])
            found = {key: scenario[key.split(".")[0]][key.split(".")[1]] for key in DEFAULTS}
            assert (levels_in(trial), found) == (
                levels,
                settings_of(factors, steps[number], levels),
            )
        by_id = {trial["trial_id"]: trial for trial in trials}
        used = [
            levels_in(t) for t in trials if (t["status"], t["purpose"]) == ("complete", "mission")
        ]
        for answer in answers:
            number, levels = met[answer["step"] - 1]
            assert (levels_in(answer), answer["questionnaire"]) == (levels, f"q{number}")
            rated = by_id.get(answer["trial_id"])
            assert not rated or levels_in(rated) == levels
            assert rated or not steps[number]["per_condition"] or in_turn == [{}]
            is_of_a_trial = rated and rated["purpose"] == "mission"
            if rated["status"] == "complete" if is_of_a_trial else levels and levels in used:
                condition = " / ".join(levels.values()) or "pickett"
                ratings[f"scale{number}", condition][participant].append(answer["value"])

    with snapshot(database) as reader:
        chosen = choose(reader, include=["simulated"])
        write_report(reader, chosen, tmp_path / "r.html", figures=tmp_path / "figures")
    rows = read_csv(tmp_path / "figures" / "summary.csv")
    reported = {
        (r["measure"], r["condition"]): float(r["mean"]) for r in rows if "scale" in r["measure"]
    }
    expected = {key: fmean(map(fmean, own.values())) for key, own in ratings.items()}
    assert reported == pytest.approx(expected)


def test_a_scale_asked_before_and_after_has_a_chart_for_each(tmp_path, database):
    ask = '[[steps]]\ntype = "questionnaire"\nper_condition = true\nquestionnaire = "workload"\n'
    factor = '[[factors]]\nname = "f"\nvaries = "within"\nlevels = [{name = "a"}, {name = "b"}]\n'
    trial = (
        '[[steps]]\ntype = "trial"\nper_condition = true\nscenario = "pickett"\nduration_s = 1\n'
    )
    rehearse(write_study(tmp_path, factor + ask + trial + ask), database, "1")
    answers = read_tables(database.path)["answers"]
    assert answers.select("factor_f", "trial_id").rows() == [("a", 1), ("a", 1), ("b", 2), ("b", 2)]
    assert answers["asked"].to_list() == ["before", "after"] * 2
    with snapshot(database) as reader:
        write_report(reader, choose(reader, include=["simulated"]), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert ", before each trial <span" in page and ", after each trial <span" in page

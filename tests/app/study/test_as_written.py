"""No setting is silently overridden or ignored."""

import pytest

from app.common.errors import Refusal
from app.scenarios.loading import load_scenario
from app.study.orders import order_for
from app.study.questionnaire import load_questionnaire
from tests.app.study.studies import write_study
from tests.helpers import reschu, reschu_json

TRIAL = '[[steps]]\ntype = "trial"\nscenario = "pickett"\n'


def with_levels(first, second, step=""):
    levels = f'[{{ name = "a"{first and ", "}{first} }}, {{ name = "b"{second and ", "}{second} }}]'
    factor = f'[[factors]]\nname = "f"\nvaries = "within"\nlevels = {levels}\n'
    return f'order = "fixed"\n{factor}{TRIAL}per_condition = true\n{step}'


def steps_of(study):
    return study.plan(order_for(study.protocol, 0), "p").steps


@pytest.fixture
def folder(tmp_path):
    for name, count in (("easy", 2), ("hard", 30)):
        (tmp_path / f"{name}.toml").write_text(f'based_on = "pickett"\nhazards.count = {count}')
    return tmp_path


FILES = 'scenario = "easy.toml"', 'scenario = "hard.toml"'


def test_a_step_may_not_undo_a_levels_scenario(folder):
    with pytest.raises(Refusal, match=r"hazards\.count is set both in easy\.toml"):
        write_study(folder, with_levels(*FILES, "settings.hazards.count = 12"))
    text = with_levels(*FILES, "duration_s = 6").replace('scenario = "pickett"\n', "")
    scenarios = [step.scenario for step in steps_of(write_study(folder, text))]
    assert [(s.hazards.count, s.duration_s) for s in scenarios] == [(2, 6), (30, 6)]


def test_check_lists_how_the_conditions_differ(folder):
    write_study(folder, with_levels(FILES[0], f'{FILES[1]}, assistant = "planner"'))
    assert [c["settings"] for c in reschu_json("check", folder / "study.toml")["differences"]] == [
        {"hazards.count": 2, "assistant": "none"},
        {"hazards.count": 30, "assistant": "planner"},
    ]
    assert "b  30             planner" in reschu("check", folder / "study.toml").stdout


def test_a_levels_assistant_settings_beat_the_steps(folder):
    levels = 'assistant = "expert level=manual"', 'assistant = "expert"'
    study = write_study(folder, with_levels(*levels, 'automation = "exception"'))
    assert [step.assistant for step in steps_of(study)] == [
        "expert level=manual",
        "expert level=exception",
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (TRIAL + "misses = 0.2", "item 1.misses: has no effect, since there is no assistant"),
        (with_levels("", 'automation = "exception"'), "item 2.automation: has no effect"),
        (TRIAL + 'assistant = "expert"\nveto_s = 2', "veto_s: has no effect without"),
        (TRIAL + 'assistant = "expert misses=0.1"\nmisses = 0.2', "misses is also set in"),
        (TRIAL + "duration_s = 5\nsettings.duration_s = 9", "duration_s: is also set in settings"),
        (TRIAL + "settings.search.distractors = 2", "search: has no effect"),
        (
            TRIAL.replace("trial", "practice") + "settings.duration_s = 60",
            "settings.duration_s: has no effect in a practice step",
        ),
        (
            TRIAL.replace("trial", "tutorial") + "settings.hazards.count = 9",
            "settings.hazards.count: has no effect in a tutorial step",
        ),
        (
            with_levels(*FILES)
            .replace("easy", "hard")
            .replace('"hard.toml" }]', '"./hard.toml" }]')
            + "duration_s = 5",
            "their trials are the same",
        ),
        (
            TRIAL + 'settings.script = [{ type = "targets", at_s = 10, lasts_s = 30 }]',
            "lasts_s does not apply to a targets entry",
        ),
        ('[[steps]]\ntype = "trial"', "a trial step needs scenario"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(folder, text, problem):
    with pytest.raises(Refusal, match=problem):
        write_study(folder, text)


def test_a_control_level_may_spell_out_what_it_lacks(folder):
    levels = 'assistant = "none", misses = 0', 'assistant = "expert", misses = 0.3'
    steps = steps_of(write_study(folder, with_levels(*levels)))
    assert [step.assistant for step in steps] == [None, "expert misses=0.3"]


def test_idle_keys_outside_a_study_are_refused_too(folder):
    (folder / "s.toml").write_text('based_on = "pickett"\nsearch.distractors = 3')
    assert "search: has no effect" in reschu("check", folder / "s.toml", fails=True).stderr
    said = reschu("simulate", "--assistant", "expert veto_s=2", fails=True).stderr
    assert "veto_s has no effect without level=exception" in said
    item = '[[items]]\nid = "a"\ntype = "choice"\ntext = "?"\noptions = ["x", "y"]\n'
    (folder / "q.toml").write_text(item + "reverse = true")
    with pytest.raises(Refusal, match="reverse"):
        load_questionnaire(str(folder / "q.toml"))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "is blank"),
        (" \r\n\u200b".encode("utf-8-sig"), "is blank"),
        (rb"{\rtf1\ansi Do you agree?}", "is rich text"),
        (b"<!DOCTYPE html><p>Do you agree?", "is a web page"),
    ],
)
def test_a_consent_text_that_cannot_be_read_is_refused(folder, content, problem):
    (folder / "consent.txt").write_bytes(content)
    with pytest.raises(Refusal, match=rf"consent\.txt: {problem}"):
        write_study(folder, '[[steps]]\ntype = "consent"\nfile = "consent.txt"')


def test_backslashes_separate_folders_in_every_path(folder):
    (texts := folder / "texts").mkdir()
    (texts / "page.txt").write_text("Hello")
    (texts / "words.toml").write_text('form.next = "Weiter"')
    (texts / "q.toml").write_text('based_on = "workload"')
    (texts / "s.toml").write_text("based_on = '..\\easy.toml'")
    text = r"""
        screen_text = 'texts\words.toml'
        steps = [
            { type = "information", file = 'texts\page.txt' },
            { type = "trial", scenario = 'texts\s.toml' },
            { type = "questionnaire", questionnaire = 'texts\q.toml' },
        ]
    """
    page, trial, _ = steps_of(write_study(folder, text))
    assert (page.text, trial.scenario.hazards.count) == ("Hello", 2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (r'based_on = "texts\new.toml"', "backslash"),
        (r'based_on = "C:\Users\s.toml"', "backslash"),
        ("based_on = \u201cpickett\u201d", "curly quotes"),
    ],
)
def test_a_slip_that_windows_or_word_invites_is_named(folder, line, cause):
    (folder / "s.toml").write_text(line, encoding="utf-8")
    with pytest.raises(Refusal, match=cause):
        load_scenario(folder / "s.toml")


@pytest.mark.parametrize(
    ("text", "code_page"), [("Найдите", "cp1251"), ("Znajdź łódź", "cp1250"), ("ÅÄÖ", "cp1252")]
)
def test_text_in_a_code_page_is_refused_with_how_to_save_it(folder, text, code_page):
    written = f'based_on = "pickett"\ndescription = "{text}"'
    (folder / "s.toml").write_bytes(written.encode(code_page))
    with pytest.raises(Refusal, match=r"s\.toml: line 2: is not UTF-8.*Excel.*Notepad"):
        load_scenario(folder / "s.toml")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (folder / "s.toml").write_bytes(written.encode(encoding))
        assert load_scenario(folder / "s.toml").description == text

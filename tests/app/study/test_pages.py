"""Pages as they are written: Markdown, pictures, placeholders, and characters without a font."""

import pytest
from PIL import Image

from app import api
from app.common.errors import Refusal
from app.common.fonts import LATIN, Fonts, has
from app.common.markup import Paragraph, Picture, Span, Table, blocks_of
from app.study.plan import PlannedStep
from app.study.presenter import Rehearsal
from app.study.progress import as_shown
from tests.app.study.studies import rehearse, write_study
from tests.helpers import reschu, reschu_json

PAGE = '[[steps]]\ntype = "instructions"\n'


class Reader(Rehearsal):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.read = []

    def prepare(self, plan, materials):
        self.plan, self.materials = plan, materials

    def page(self, step):
        self.read.append(step)
        return True


def test_markdown_becomes_blocks_and_other_text_stays_as_it_is():
    text = "# Map\n\nSee **red** <Enter>.<!-- no -->\n\n![a](my map.png)\n\n"
    text += "<img src='b.png'>\n\n3. x\n   - y\n\n|a|\n|-:|\n|*b*|"
    title, line, *pictures, x, y, table = blocks_of(text, is_markdown=True)
    assert (title.text, title.heading, line.text) == ("Map", 1, "See red <Enter>.")
    assert Span("red", bold=True) in line.spans
    assert pictures == [Picture("my map.png", 5), Picture("b.png", 7)]
    assert [(own.marker, own.depth) for own in (x, y)] == [("3.", 1), ("•", 2)]
    assert isinstance(table, Table) and table.rows[1] == ((Span("b", italic=True),),)
    assert blocks_of("# **no**", is_markdown=False) == [Paragraph((Span("# **no**"),))]


def test_pictures_are_checked_and_a_resumed_session_has_its_own_copy(tmp_path, database):
    class Crashing(Reader):
        def page(self, step):
            raise KeyboardInterrupt

    (tmp_path / "a.md").write_text("Look:\n\n![](map.png)")
    with pytest.raises(Refusal, match=r"a\.md: line 3: .*map\.png: cannot be read"):
        write_study(tmp_path, PAGE + 'file = "a.md"')
    Image.new("RGB", (30, 20), "red").save(tmp_path / "map.png")
    study, content = (
        write_study(tmp_path, PAGE + 'file = "a.md"'),
        (tmp_path / "map.png").read_bytes(),
    )
    with pytest.raises(KeyboardInterrupt):
        rehearse(study, database, "a", Crashing(database, "a"))
    (tmp_path / "map.png").unlink()
    rehearse(study, database, "a", reader := Reader(database, "a"))
    assert reader.materials[reader.read[0].pictures["map.png"]] == content
    (tmp_path / "a.md").write_text("![](https://example.org/map.png)")
    with pytest.raises(Refusal, match="a picture is a file on this PC"):
        write_study(tmp_path, PAGE + 'file = "a.md"')


PAID = """
bonus = { per_point = 0.125, cap = CAP }
[[factors]]
name = "Help level"
varies = "between"
levels = [{ name = "a", text = "**much** for {bonus_per_point}" }, { name = "b", text = "" }]
[[steps]]
type = "practice"
scenario = "pickett"
duration_s = 100
[[steps]]
type = "trial"
scenario = "pickett"
repeat = 2
[[steps]]
type = "debrief"
title = "{Total_Score} points"
file = "end.md"
"""


@pytest.mark.parametrize("cap", [1, 100])
def test_placeholders_give_the_levels_text_the_scores_and_the_exported_bonus(
    tmp_path, database, cap
):
    (tmp_path / "end.md").write_text("{level.help level} {{x}} {last_score} {bonus} {participant}")
    who = "*a* ![](b)"
    rehearse(
        write_study(tmp_path, PAID.replace("CAP", str(cap))),
        database,
        who,
        reader := Reader(database, who),
    )
    tables = api.read_tables(database.path, "trials", "sessions")
    scores = tables["trials"].filter(purpose="mission")["score"].to_list()
    cents = min(100 * cap, (sum(scores) * 125 + 5) // 10)
    assert tables["sessions"].select("total_score", "bonus").row(0) == (sum(scores), cents / 100)
    (step,) = reader.read
    (shown,) = blocks_of(step.text, step.is_markdown)
    assert step.title == f"{sum(scores)} points" and Span("much", bold=True) in shown.spans
    assert shown.text == f"much for 0.125 {{x}} {scores[1]} {cents / 100:.2f} {who}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a\\n{total_scor}",
            'line 2: {total_scor}: is no placeholder here; did you mean "total_score"',
        ),
        ("{bonus}", r"states no \[bonus\]"),
        ("{0.__class__}", "is no placeholder here"),
    ],
)
def test_an_unknown_placeholder_is_refused(tmp_path, text, message):
    with pytest.raises(Refusal, match=message):
        write_study(tmp_path, PAGE + f'text = "{text}"')


def test_a_page_that_the_first_release_stored_keeps_its_braces():
    step = PlannedStep.model_validate_json('{"type": "debrief", "text": "{x} {{"}')
    assert as_shown(step, None, "a", []).text == "{x} {{"


def test_a_character_that_no_font_has_is_refused_with_its_file_and_line(tmp_path):
    (tmp_path / "a.txt").write_text("← ≥ ✓ \uf0b7\tשבת مرحبا अध्ययन 欢迎\nok\nยินดี", "utf-8")
    with pytest.raises(Refusal, match=r"^\S*a\.txt: line 3: no font has .* \(U\+0E22 thai"):
        write_study(tmp_path, "# ย\n" + PAGE + 'file = "a.txt"')
    with pytest.raises(Refusal, match=r"study\.toml: line 3: no font has"):
        write_study(tmp_path, PAGE + 'text = "\\u0E22"')
    with pytest.raises(Refusal, match="cannot be read as a font"):
        write_study(tmp_path, 'font = "a.txt"\n' + PAGE + 'text = "a"')


def test_a_studys_own_font_supplies_characters_and_is_stored(tmp_path, database):
    folder = Fonts().faces_for("")[4].regular.parent
    (tmp_path / "own.ttf").write_bytes(font := (folder / "STIXGeneral.ttf").read_bytes())
    text = PAGE + 'text = "\\U0001D400"'  # a letter of mathematics
    with pytest.raises(Refusal, match="no font has"):
        write_study(tmp_path, text)
    rehearse(
        write_study(tmp_path, f'font = "own.ttf"\n{text}'),
        database,
        "a",
        reader := Reader(database, "a"),
    )
    assert reader.materials[reader.plan.fonts[0]] == font


def test_the_main_font_has_every_character_that_is_taken_for_granted():
    assert all(has(Fonts().main, c) for c in map(chr, range(0x2300)) if LATIN.fullmatch(c))


def test_one_unknown_key_in_a_level_is_one_error(tmp_path):
    factor = '[[factors]]\nname = "a"\nvaries = "between"\n'
    factor += 'levels = [{ name = "x", asistant = "expert" }, { name = "y" }]\n'
    with pytest.raises(Refusal) as refusal:
        write_study(tmp_path, factor + PAGE + 'text = "a"')
    assert len(str(refusal.value).splitlines()) == 1


def test_check_finds_what_will_not_fit_and_previews_every_page(tmp_path):
    options = [f"{number} " + "long words " * 17 for number in range(12)]
    (tmp_path / "q.toml").write_text(
        f'instructions = "{"many words " * 54}"\n[[items]]\nid = "a"\ntype = "likert"\n'
        f'text = "{"Why? " * 119}"\noptions = {options}'
    )
    write_study(tmp_path, '[[steps]]\ntype = "questionnaire"\nquestionnaire = "q.toml"')
    said = " ".join(reschu("check", tmp_path / "study.toml", fails=True).stderr.split())
    assert 'questionnaire "q"' in said and "does not fit at 1280 × 720" in said

    (tmp_path / "a.md").write_text("![](reschu:screen)\n\n---\n\n![](reschu:symbols)")
    write_study(tmp_path, PAGE + 'file = "a.md"')
    check = "check", tmp_path / "study.toml", "--preview", tmp_path / "p"
    first, second = map(Image.open, reschu_json(*check)["preview"])
    assert first.size == (1280, 720) and len(set(first.tobytes()[::3])) > 200 and first != second
    assert "exists already" in reschu(*check, fails=True).stderr


def test_a_table_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.md").write_text("|a|b|\n|-|-|\n" + "|1|2|\n" * 1000)
    with pytest.raises(Refusal, match="limit of 2,000 cells"):
        write_study(tmp_path, PAGE + 'file = "a.md"')

import re
import shutil

import pytest

from app.trial.signal_names import MEANINGS, OF_GAZE, OF_THE_OUTLOOK, OF_THE_WORLD
from tests.manual import DOCS, carry_out
from tests.reference import with_tables


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("python.md", "bits_per_action"),
        ("assistants.md", "followed"),
        ("models.md", "Held out"),
        ("adaptive.md", "automated_share"),
        ("pages.md", "pictures"),
        ("your-own.md", "mine.py:Turns − context"),
        ("gymnasium.md", "20 synthetic trials"),
    ],
)
def test_a_pages_examples_work(page, printed, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if page == "models.md":
        shutil.copytree(request.getfixturevalue("duke_logs"), tmp_path / "duke-logs")
    assert printed in "".join(carry_out(page))
    if page == "models.md":  # this one goes on from its database
        assert "next vehicle, bits" in "".join(carry_out("outlook.md"))


def test_the_generated_tables_are_up_to_date():
    pages = {path.name: path.read_text("utf-8") for path in DOCS.glob("*.md")}
    assert [name for name, page in pages.items() if with_tables(page) != page] == []
    assert MEANINGS.keys() == {*OF_THE_WORLD, *OF_THE_OUTLOOK, *OF_GAZE}


def test_every_link_leads_somewhere():
    for page in (*DOCS.glob("*.md"), DOCS.parent / "README.md"):
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, (page.name, file, anchor)

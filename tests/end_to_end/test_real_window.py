import json
import os
import time

import pytest

from app.ui.panels.layout import on_screen
from app.ui.toolkit.theme import ACCENT, PAPER
from sim.core.geometry import Point
from tests.end_to_end.xserver import Program, press_when_shown
from tests.helpers import read_csv, reschu, reschu_json

# The vehicles crawl, so they are where the test expects them however slowly it runs.
SCENARIO = """
duration_s = 300
[map]
shore = [[200, 0], [200, 450]]
[fleet]
vehicles = ["male", "hale", "male"]
places = [[30, 60], [50, 300], [150, 400]]
aircraft_cells_per_s = 0.05
[targets]
land = 4
shore = 0
land_places = [[150, 60], [50, 300], [150, 400], [150, 180]]
grey = [2]
replace_every_s = 1000  # or the advice would depend on how quickly the test clicks
[hazards]
count = 0
[search]
sequence = 1
"""
PLAY = ("play", "--window", "1620x980", "--seed", 1)
VIEW_CENTRE, PX_PER_PICTURE_PX = Point(205.5, 192), 348 / 742


def at(x, y):
    return on_screen(Point(x, y))


def menu_item(point, row):
    return point.x + 30, point.y + 15 + 27 * row


def from_menu(game, cell, row):
    game.click(at(*cell), 3)
    game.click(menu_item(at(*cell), row))


def solve_visual_task(game):
    x, y = json.loads(game.wait_for_event("scene_shown"))["scene"]["answer"]["place"]
    game.wait_for("SELECT 1 FROM notes WHERE data LIKE '%prompt%'")
    centre = Point(829, 833)
    for _ in range(3):
        step = [
            max(-160, min(160, (to - now) * PX_PER_PICTURE_PX))
            for to, now in zip((x, y), centre, strict=True)
        ]
        pans = len(game.rows("SELECT 1 FROM events WHERE type = 'camera_panned'"))
        game.click((VIEW_CENTRE.x + step[0], VIEW_CENTRE.y + step[1]))
        query = "SELECT time_ms, data FROM events WHERE type = 'camera_panned' LIMIT 1 OFFSET ?"
        ((began_ms, data),) = game.wait_for(query, pans)
        centre = Point(*json.loads(data)["end"])
        time.sleep((json.loads(data)["until_ms"] - began_ms) / 1000 + 0.1)
    mark = Point(
        *(
            mid + (to - now) * PX_PER_PICTURE_PX
            for mid, to, now in zip(VIEW_CENTRE, (x, y), centre, strict=True)
        )
    )
    game.click(mark, 3)
    game.click((mark.x + (70 if mark.x < 275 else -70), min(max(mark.y - 15, 35), 318)))
    return json.loads(game.wait_for_event("search_answered"))["correct"]


@pytest.mark.slow
@pytest.mark.windows
def test_a_whole_mission_is_logged_click_by_click_and_trains_a_model_that_plays(screen, tmp_path):
    db, scenario, model = tmp_path / "lab.db", tmp_path / "crawl.toml", tmp_path / "ours.json"
    scenario.write_text(SCENARIO)
    arguments = (*PLAY, "--scenario", scenario, "--participant", "007", "--assistant", "expert")
    with Program(screen, db, *arguments, "--start", "--duration", 30) as game:
        game.wait_for_event("vehicle_arrived", 3)
        game.click(at(30, 60))  # select
        game.click(at(300, 200))  # nothing
        game.drag(at(150, 60), at(150, 180))  # change the goal
        from_menu(game, (30, 60), 1)  # add a waypoint
        game.click(at(80, 160))
        game.click(menu_item(at(80, 160), 0))
        game.drag(at(80, 160), at(60, 200))  # move it
        from_menu(game, (60, 200), 0)  # delete it
        from_menu(game, (50, 300), 0)  # designate
        from_menu(game, (150, 400), 0)  # engage
        assert solve_visual_task(game)
        game.wait_for(
            "SELECT 1 FROM events WHERE type = 'suggestion_shown'"
            " AND seq > (SELECT seq FROM events WHERE type = 'search_answered')"
        )
        game.click((1090, 958))  # accept
        game.wait_for_event("suggestion_taken")
        game.hands.wheel_up()
        game.keys("F2")
        game.wait_for_event("mission_ended")
        game.keys("Return")
        assert "Trial 1: complete, score 1" in game.finish()

    reschu("export", "--db", db, "--out", tmp_path)
    inputs, actions = read_csv(tmp_path / "inputs.csv"), read_csv(tmp_path / "actions.csv")
    presses = [(int(i["x"]), int(i["y"]), i["button"]) for i in inputs if i["kind"] == "mouse_down"]
    assert presses == game.presses
    assert sum(given["kind"] == "mouse_up" for given in inputs) == len(presses)
    others = [(i["kind"], i["button"] or i["key"]) for i in inputs if "mouse" not in i["kind"]]
    assert others[:4] == [
        ("wheel", "up"),
        ("key_down", "f2"),
        ("key_up", "f2"),
        ("key_down", "return"),
    ]
    assert [(action["symbol"], action["assisted"]) for action in actions] == [
        ("male.select_map", "0"),
        ("male.goal", "0"),
        ("male.select_map", "0"),
        ("male.waypoint_add_delete", "0"),
        ("male.waypoint_edit", "0"),
        ("male.waypoint_add_delete", "0"),
        ("hale.select_map", "0"),
        ("hale.engage", "0"),
        ("male.select_map", "0"),
        ("male.engage", "0"),
        ("male.goal", "1"),  # vehicle 3 gives up A for the designated target,
        ("male.goal", "1"),  # so that vehicle 1 can have it
    ]
    estimated = game.rows("SELECT action_index, time_ms FROM estimates WHERE cause = 'action'")
    assert estimated == [(int(a["index"]), round(float(a["time_s"]) * 1000)) for a in actions]
    assert game.rows("SELECT participant, window_width, window_height FROM trials") == [
        ("007", 1620, 980)
    ]
    assert game.rows("SELECT 1 FROM pointer")

    assert reschu_json("train", "--db", db, "--out", model, "--states", "2-3")["actions"] == 12
    with Program(screen, db, *PLAY, "--model", model, "--start") as game:
        game.wait_for("SELECT 1 FROM trials WHERE id = 2")
        game.click(at(195, 16))
        game.keys("Escape", "Return")
        assert "Trial 2: aborted" in game.finish()
    assert game.rows("SELECT model, purpose FROM trials WHERE id = 2") == [("ours", "practice")]
    (name,) = game.rows("SELECT state_name FROM estimates WHERE trial_id = 2 AND cause = 'action'")
    assert name[0] in json.loads(model.read_text("utf-8"))["state_names"]


@pytest.mark.skipif(os.name == "nt", reason="it types with xdotool")
@pytest.mark.slow
def test_the_launcher_starts_a_mission_and_a_kill_leaves_it_interrupted(screen, tmp_path):
    with Program(screen, tmp_path / "a.db", "--window", "1620x980") as game:
        game.hands("search", "--sync", "--onlyvisible", "--class", ".", "sleep", 1)
        press_when_shown(game.env, (600, 420), PAPER)  # Try it
        press_when_shown(game.env, (1200, 400), PAPER)  # the participant's ID
        game.hands("type", "p 01")
        press_when_shown(game.env, (660, 545), ACCENT)  # Mission
        for _ in range(200):  # Start works once the pictures are ready
            game.keys("space")
            if game.rows("SELECT 1 FROM trials"):
                break
        game.click(at(195, 16))
        game.wait_for_event("vehicle_selected", 1)
    (trial,) = reschu_json("trials", "--db", tmp_path / "a.db")["trials"]
    assert (trial["participant"], trial["scenario"], trial["status"]) == (
        "p 01",
        "mit-4",
        "interrupted",
    )

import pygame

from app.trial.records import RawInput
from sim.core import events as ev
from tests.app.ui.driver import Mission
from tests.helpers import config_of, of_type, small


def route(mission, number=1):
    return [stop.place for stop in mission.view.vehicles[number].route[1:]]


def add_waypoint(mission, x, y):
    mission.from_menu(1, "add_waypoint")
    mission.click(mission.at(x, y))


def test_every_way_of_selecting(mission):
    mission.click(mission.at(20 + 12, 100 - 25))
    mission.click(mission.at(20, 100))  # the original lost the next tab click after this
    mission.press("tab:2")
    mission.key(pygame.K_3, pygame.KMOD_LALT)
    assert mission.view.selected == 3
    mission.click(mission.at(20 + 13, 100 - 25))
    assert mission.view.selected is None
    mission.press("tab:all")
    mission.key(pygame.K_a, pygame.KMOD_LALT)
    selections = ["male.select_map"] * 2 + ["uuv.select_sidebar", "hale.select_sidebar"]
    assert mission.symbols == selections + ["all.select_sidebar"] * 2


def test_among_overlapping_vehicles_the_lowest_number_wins(blank_scenes):
    with Mission(config_of(small(fleet={"places": [[20, 100], [260, 200], [20, 110]]}))) as mission:
        mission.click(mission.vehicle(3))
        assert mission.view.selected == 1


def test_the_menu_fits_what_the_vehicle_is_doing(mission):
    mission.click(mission.vehicle(1), "right")
    assert mission.offered("menu") == ["menu:change_goal", "menu:add_waypoint"]
    mission.press("menu:change_goal")
    mission.frame()
    assert mission.screen.crosshair
    mission.click(mission.at(30, 100))
    mission.click(mission.vehicle(3), "right")
    mission.frame(21_000)
    assert mission.offered("menu") == []  # it closed when its vehicle arrived
    for number, items in ((1, ["menu:set_goal"]), (3, ["menu:engage"])):
        mission.click(mission.vehicle(number), "right")
        assert mission.offered("menu") == items


def test_dragging_a_goal(mission):
    mission.drag(mission.at(124, 96), mission.at(103, 203))
    assert (mission.view.selected, mission.view.vehicles[1].target) == (1, "C")
    mission.click(mission.at(100, 200))  # the original warned that its own target was taken
    mission.drag(mission.at(100, 200), mission.at(104, 204))
    mission.drag(mission.at(100, 200), (100, 100))  # off the map
    assert mission.screen.map.status.warning is None
    assert (mission.symbols, route(mission)) == (["male.goal"], [(100, 200)])


def test_warnings_last_as_long_as_the_originals_and_cost_nothing(mission):
    for cell, words, lasts_ms in (
        ((200, 200), "already has target E", 10_000),
        ((150, 400), "designate", 5000),
    ):
        mission.drag(mission.at(120, 100), mission.at(*cell))
        warning = mission.screen.map.status.warning
        assert words in warning.text and warning.until_ms == mission.view.now_ms + lasts_ms
    assert mission.view.vehicles[1].target == "A"
    assert len(of_type(mission.trial.events, ev.EditCancelled)) == 2


def test_adding_reordering_moving_and_deleting_waypoints(mission):
    add_waypoint(mission, 70, 60)
    assert route(mission) == [(70, 60), (120, 100)]
    assert mission.offered("menu") == ["menu:submit", "menu:cancel"]
    mission.press("menu:submit")
    add_waypoint(mission, 110, 40)
    assert mission.offered("menu")[2:] == ["menu:previous"]
    mission.press("menu:previous")
    assert mission.offered("menu")[2:] == ["menu:next"]
    mission.press("menu:submit")
    mission.drag(mission.at(70, 60), mission.at(80, 150))
    mission.click(mission.at(82, 152))
    assert route(mission) == [(110, 40), (80, 150), (120, 100)]
    mission.click(mission.at(110, 40), "right")
    mission.press("menu:delete_waypoint")
    assert route(mission) == [(80, 150), (120, 100)]
    added = ["male.select_map", "male.waypoint_add_delete"]
    assert mission.symbols == [*added, *added, *["male.waypoint_edit"] * 2, added[1]]


def test_a_waypoint_is_dropped_however_its_menu_is_dismissed(mission):
    for dismiss in (
        lambda: mission.press("menu:cancel"),
        lambda: mission.click(mission.at(300, 400)),
        lambda: mission.click((100, 900)),
        lambda: mission.key(pygame.K_ESCAPE),
    ):
        add_waypoint(mission, 70, 60)
        dismiss()
        assert route(mission) == [(120, 100)] and not mission.screen.is_interrupted
    assert set(mission.symbols) == {"male.select_map"}


def test_each_press_is_logged_with_its_place_and_what_it_hit(mission):
    for cell in ((20, 100), (120, 100), (100, 200), (300, 400)):
        mission.click(mission.at(*cell))
    mission.press("tab:2")
    mission.click((2, 500), "middle")
    presses = [given for given in mission.tape.of(RawInput) if given.kind == "mouse_down"]
    assert [press[-4:] for press in presses] == [
        ("map", 20, 100, "vehicle:1"),
        ("map", 120, 100, "goal:1"),
        ("map", 100, 200, "target:C"),
        ("map", 300, 400, None),
        ("sidebar", None, None, "tab:2"),
        (None, None, None, None),
    ]
    assert (presses[-1].button, presses[-1].x, presses[-1].y) == ("middle", 2, 500)


def test_suggestions_are_taken_by_key_or_click_and_can_be_dismissed(blank_scenes):
    hazards = {"count": 2, "places": [[70, 100], [230, 200]]}
    with Mission(config_of(small(hazards=hazards), assistant="expert")) as mission:
        for answer, wait_ms in ((pygame.K_SPACE, 600), (pygame.K_x, 600)):
            mission.frame(wait_ms)
            mission.key(answer)
        mission.frame(20_000)
        mission.press("accept")
        assert mission.symbols == ["male.waypoint_add_delete", "hale.engage"]
        (dropped,) = of_type(mission.trial.events, ev.SuggestionDropped)
        assert (dropped.actor, dropped.event.cause) == ("operator", "dismissed")
        assert [note.data["what"] for note in mission.tape.notes("presented")].count(
            "suggestion"
        ) == 3

"""Colours. Those on the map are the original's."""

from app.ui.toolkit.sketch import Colour

BACKGROUND = (238, 238, 238)
PAPER = (255, 255, 255)
BORDER = (178, 194, 210)
INK = (34, 38, 44)
SOFT_INK = (88, 96, 106)
FADED_INK = (156, 160, 166)
BLACK, WHITE = (0, 0, 0), (255, 255, 255)

BUTTON = (218, 230, 243)
BUTTON_HOVER = (198, 218, 240)
BUTTON_EDGE = (116, 138, 164)
ACCENT = (36, 96, 168)
ACCENT_HOVER = (26, 78, 142)
RESTING = (128, 128, 128)
FOCUS = (226, 130, 0)
ROW = (196, 196, 196)
ALARM = (190, 10, 10)
STRIP = (36, 42, 50)

VEHICLE = (128, 224, 255)
VEHICLE_WAITING = (228, 124, 155)
VEHICLE_DISABLED = (140, 140, 140)
HAZARD = (255, 255, 128)
LANE = (174, 230, 248)
WAYPOINT_BAR = (0, 0, 230)
GOAL_BAR = (196, 40, 40)
PREVIEW = (200, 200, 200)
PLACING_BORDER = (40, 70, 255)
LOCKED_BORDER = (224, 60, 60)
MARK = (40, 90, 255)
WARNING = (255, 240, 0)
ADVICE = (255, 170, 40)
CUE = (214, 0, 130)
LAMP = (255, 30, 30)
FORECAST, RISK, FORESEEN = (104, 52, 178), (200, 80, 0), (0, 122, 94)

# Okabe and Ito's colours, which stay apart under colour blindness. States also have numbers.
_STATES = (
    (0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0), (86, 180, 233),
    (110, 110, 110), (190, 178, 40),
)  # fmt: skip


def state_colour(state: int) -> Colour:
    return _STATES[state % len(_STATES)]


GAZE = 60, 255, 170

"""The layout of a search scene: which objects stand where. `app.ui.imagery` paints it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product, repeat
from random import Random

from sim.core.geometry import Point
from sim.core.kinds import VehicleKind, family
from sim.core.scenario import Photo, SearchSettings
from sim.core.scene_kinds import COLOURS, NEAREST_COLOUR, Setting, look_alikes, zones
from sim.core.scene_lots import SIZES_PX, play_px, usable_lots
from sim.core.streams import stream

Look = tuple[str, str]  # kind and colour


@dataclass(frozen=True)
class SceneObject:
    kind: str
    colour: str
    place: Point
    heading_deg: int
    size_px: int


@dataclass(frozen=True)
class Scene:
    setting: Setting
    seed: int  # for the backdrop and the camera's shake
    width: int
    height: int
    tolerance_px: int
    answer: SceneObject  # the only object of its kind and colour
    objects: tuple[SceneObject, ...] = ()  # the answer is one of them
    grid_deg: int = 0
    photo: Photo | None = None


def setting_for(settings: SearchSettings, kind: VehicleKind, on_shore: bool) -> Setting:
    if family(kind) == "uuv":
        return "shoreline"
    # A lab's aerial photographs form one sequence, wherever the target lies.
    return "harbour" if on_shore and not settings.photos else "inland"


def lay_out(settings: SearchSettings, seed: int, setting: Setting, number: int) -> Scene:
    """The `number`th scene of a setting. It depends on nothing that the operator does."""
    sequence = seed if settings.sequence is None else settings.sequence
    random = stream(sequence, "pictures", settings.round, setting, number)
    backdrop_seed = random.getrandbits(32)
    if photos := [p for p in settings.photos if (p.vehicle == "uuv") == (setting == "shoreline")]:
        photo = photos[number % len(photos)]
        answer = SceneObject("photo", "", photo.answer, 0, 0)
        size = (photo.width, photo.height)
        return Scene(setting, backdrop_seed, *size, photo.tolerance_px, answer, photo=photo)

    grid_deg = 0 if setting == "shoreline" else random.randrange(360)
    objects = list(_objects(settings, setting, grid_deg, random))
    in_reading_order = tuple(sorted(objects, key=lambda item: (item.place.y, item.place.x)))
    size = SIZES_PX[setting]
    return Scene(
        setting, backdrop_seed, *size, settings.tolerance_px, objects[0], in_reading_order, grid_deg
    )


def _objects(
    settings: SearchSettings, setting: Setting, grid_deg: int, random: Random
) -> Iterator[SceneObject]:
    zone_of, play = zones(setting), play_px(setting)
    lots = list(usable_lots(setting, grid_deg))
    random.shuffle(lots)
    free = {zone: [lot for lot in lots if lot.zone == zone] for zone in {*zone_of.values()}}
    for choices in _looks(settings, setting, random):
        fitting = choices if all(free.values()) else [c for c in choices if free[zone_of[c[0]]]]
        if not fitting:
            continue
        kind, colour = random.choice(fitting)
        lot = free[zone_of[kind]].pop(0)
        place = Point(
            round(lot.centre.x + random.uniform(-play.x, play.x)),
            round(lot.centre.y + random.uniform(-play.y, play.y)),
        )
        if setting == "shoreline":
            heading_deg = random.choice((0, 180))  # seen from the side, it faces right or left
        else:
            heading_deg = (grid_deg + 90 * random.randrange(4) + random.randint(-12, 12)) % 360
        size_px = round(settings.object_px * random.uniform(0.9, 1.1))
        yield SceneObject(kind, colour, place, heading_deg, size_px)


def _looks(settings: SearchSettings, setting: Setting, random: Random) -> Iterator[list[Look]]:
    """For each object, the looks that it may have. The first is the wanted object."""
    kinds = list(zones(setting))
    kind, colour = random.choice(kinds), random.choice(COLOURS)
    other_kinds = [other for other in kinds if other != kind]
    other_colours = [other for other in COLOURS if other != colour]
    yield [(kind, colour)]
    for number in range(settings.distractors):
        close = random.random() < settings.similarity
        if number % 2:
            yield [(kind, c) for c in ([NEAREST_COLOUR[colour]] if close else other_colours)]
        else:
            yield [(k, colour) for k in (look_alikes(setting, kind) if close else other_kinds)]
    yield from repeat(list(product(other_kinds, other_colours)), settings.other_objects)

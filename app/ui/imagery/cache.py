"""Paints pictures on a thread of its own, ahead of need, so that no frame waits for one."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from io import BytesIO
from threading import Event

import pygame

from app.common.errors import Refusal
from app.ui.imagery.aerial import paint_aerial
from app.ui.imagery.photos import load_photo
from app.ui.imagery.shoreline import paint_shoreline
from app.ui.imagery.terrain import paint_terrain
from sim.core.coast import Coast
from sim.core.geometry import Point
from sim.core.kinds import family
from sim.core.scene import Scene, lay_out, setting_for
from sim.core.scene_kinds import Setting
from sim.core.world import World

Picture = Future[pygame.Surface]

_LONGEST_WAIT_S = 0.2
_MOST_STOCKED = 100  # at about 1 MB each


def paint_scene(scene: Scene) -> pygame.Surface:
    if scene.photo:
        return load_photo(scene.photo)
    return paint_shoreline(scene) if scene.setting == "shoreline" else paint_aerial(scene)


def _as_jpeg(scene: Scene) -> bytes:
    from PIL import Image

    surface, file = paint_scene(scene), BytesIO()
    picture = Image.frombytes("RGB", surface.size, pygame.image.tobytes(surface, "RGB"))
    picture.save(
        file, "JPEG", quality=92, subsampling=0
    )  # the task turns on small objects' colours
    return file.getvalue()


def _from_jpeg(data: bytes) -> pygame.Surface:
    from PIL import Image

    picture = Image.open(BytesIO(data))
    return pygame.image.frombuffer(picture.tobytes("raw", "RGBX"), picture.size, "RGBX")


@lru_cache(maxsize=1)
def _terrain(shore: tuple[Point, ...], seed: int, px_per_cell: float) -> pygame.Surface:
    return paint_terrain(Coast(shore), seed, px_per_cell)


class ImageCache:
    """Holds the terrain, the scene on screen, and the next scene of each setting."""

    def __init__(self, world: World, seed: int) -> None:
        self._world, self._seed = world, seed
        self._painter = ThreadPoolExecutor(1, thread_name_prefix="images")
        # The first frame would take twice as long beside the painting, so it goes first.
        self.first_frame_shown = Event()
        self._painter.submit(self.first_frame_shown.wait, _LONGEST_WAIT_S)
        self._stocker = ThreadPoolExecutor(1, thread_name_prefix="stock")
        self._stock: dict[Scene, Future[bytes]] = {}
        self._terrains: dict[float, Picture] = {}
        self._pictures: dict[Scene, Picture] = {}
        scenario = world.scenario
        each = [scenario.in_phase(index).targets for index in range(len(scenario.phases) or 1)]
        grounds = {False: any(own.land for own in each), True: any(own.shore for own in each)}
        self._settings: set[Setting] = {
            setting_for(scenario.search, kind, on_shore)
            for kind in scenario.fleet.vehicles
            for on_shore, count in grounds.items()
            if count and family(kind) != "hale" and scenario.engagement == "visual"
        }

    @property
    def is_ready(self) -> bool:
        return all(job.done() for job in [*self._terrains.values(), *self._pictures.values()])

    def wait(self) -> None:
        """Wait until all that is wanted has been painted."""
        self.first_frame_shown.set()
        wait([*self._terrains.values(), *self._pictures.values()])

    def terrain(self, px_per_cell: float) -> pygame.Surface | None:
        """The sharpest terrain painted so far. Asking for more detail starts another."""
        detail = 2.5 if px_per_cell <= 2.75 else 4.5
        if detail > max(self._terrains, default=0):
            shore = self._world.scenario.map.shore
            self._terrains[detail] = self._painter.submit(_terrain, shore, self._seed, detail)
        done = [job for job in self._terrains.values() if job.done()]
        return done[-1].result() if done else None

    def picture(self, scene: Scene) -> pygame.Surface | None:
        job = self._pictures.get(scene)
        if not (job and job.done()) or isinstance(job.exception(), Refusal):
            return None
        return job.result()

    @property
    def trouble(self) -> str | None:
        """Why a photograph that is wanted cannot be shown."""
        errors = (job.exception() for job in self._pictures.values() if job.done())
        return next((str(error) for error in errors if isinstance(error, Refusal)), None)

    def look_ahead(self) -> None:
        """Paint the scenes that come next. Call at the start, and when a visual task begins."""
        world = self._world
        wanted = [world.search.camera.scene] if world.search else []
        for setting in sorted(self._settings):
            number = world.scenes_shown[setting]
            wanted.append(lay_out(world.in_force.search, self._seed, setting, number))
        self.keep(wanted)

    def keep(self, wanted: list[Scene]) -> None:
        """Paint these, in this order, and let go of all others."""
        for scene in self._pictures.keys() - wanted:
            self._pictures[scene].cancel()
        self._pictures = {
            scene: self._pictures.get(scene) or self._painter.submit(self._paint, scene)
            for scene in wanted
        }

    def stock(self, scenes: list[Scene]) -> None:
        """Paint a replay's scenes now, and keep them as JPEG, which opens ten times sooner."""
        for scene in scenes[:_MOST_STOCKED]:
            if not scene.photo:
                self._stock[scene] = self._stocker.submit(_as_jpeg, scene)

    def _paint(self, scene: Scene) -> pygame.Surface:
        if (stocked := self._stock.get(scene)) and stocked.done():
            return _from_jpeg(stocked.result())
        return paint_scene(scene)

    def close(self) -> None:
        self.first_frame_shown.set()
        self._stocker.shutdown(cancel_futures=True)
        self._painter.shutdown(cancel_futures=True)
        self._pictures.clear()

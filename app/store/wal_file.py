"""Tells whether SQLite's `-wal` side file belongs to the database beside it.

SQLite applies any side file that it finds, which ruins a database that was copied in since a crash.
So each transaction leaves a random stamp in the file's header, with part of the stamp before it.
The formats are described at sqlite.org/fileformat2.html.
"""

import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path, PurePath
from secrets import randbelow

from app.common.errors import Refusal

_OWN_BITS = 15  # of a stamp's 30; the rest repeat the last stamp's own
_WAL_HEADER, _FRAME_HEADER = struct.Struct(">8xI4x8s8x"), struct.Struct(">I4x8s8x")
_USER_VERSION = struct.Struct(">60xi")  # in page 1


def next_stamp(stamp: int) -> int:
    return _own_part(stamp) << _OWN_BITS | 1 + randbelow(2**_OWN_BITS - 1)


def uri(path: PurePath, options: str) -> str:
    """Make a file's URI. SQLite refuses a host there, so a share's name goes into the path."""
    address = (path if path.is_absolute() else Path.cwd() / path).as_uri()
    if not address.startswith("file:///"):
        address = address.replace("file://", "file:////", 1)
    return f"{address}?{options}"


def check_belongs(database: Path) -> None:
    side_file = database.with_name(f"{database.name}-wal")
    if not (database.is_file() and side_file.is_file()):
        return
    stamp, stamps = _stamp_on_disk(database), _stamps(side_file)
    if stamp is None or not stamps or stamp in stamps:
        return
    follows_on = stamps[0] > 0 and stamps[0] >> _OWN_BITS == _own_part(stamp)
    # A running trial may have moved the database on while its side file was being read.
    if not follows_on and (stamp, stamps[:1]) == (_stamp_on_disk(database), _stamps(side_file)[:1]):
        raise Refusal(
            f"{database}: was put here after a crash, and {side_file.name} belongs to the file "
            "that it replaced. Neither was touched. Move that side file away, or put it beside "
            "its own database, whose last second it holds"
        )


def _own_part(stamp: int) -> int:
    return stamp % (1 << _OWN_BITS)


def _stamp_on_disk(database: Path) -> int | None:
    """Read the file's stamp through SQLite, since closing it by hand would drop our locks on it."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(uri(database, "immutable=1"), uri=True)) as connection,
    ):
        connection.execute("PRAGMA writable_schema = ON")  # which reads a file that ends early
        return int(connection.execute("PRAGMA user_version").fetchone()[0])
    return None


def _stamps(side_file: Path) -> list[int]:
    """List the stamps in a side file's copies of page 1, oldest first."""
    stamps: list[int] = []
    with suppress(OSError, struct.error), side_file.open("rb") as file:
        page_size, salt = _WAL_HEADER.unpack(file.read(_WAL_HEADER.size))
        while True:
            page, its_salt = _FRAME_HEADER.unpack(file.read(_FRAME_HEADER.size))
            if its_salt != salt:  # left over from before the side file was last begun afresh
                break
            opening = file.read(_USER_VERSION.size)
            if page == 1:
                stamps += _USER_VERSION.unpack(opening)
            file.seek(page_size - len(opening), 1)
    return stamps

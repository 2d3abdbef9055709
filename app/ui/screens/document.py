"""Sets a page's blocks in a column, and splits them into screenfuls."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol, cast

from pygame import FRect

from app.common.markup import Block, Paragraph, Picture, Span, Table
from app.ui.toolkit import theme
from app.ui.toolkit.painter import Align, Painter
from app.ui.toolkit.typesetter import as_a_line, is_right_to_left, line_ranges

TEXT_SIZE = 21
_HEADING_SIZES = (TEXT_SIZE, 30, 25, 22)  # by level
_LEADING, _GAP, _INDENT, _CELL_SIZE, _CELL_PAD = 1.45, 16, 34, 18, 11
_LEAST_SHRINK = 0.7  # of a picture, to keep it on the page that it began

Spans = tuple[Span, ...]


class Illustration(Protocol):
    @property
    def size(self) -> tuple[float, float]:
        """Its natural width and height, in layout units."""

    def draw(self, painter: Painter, area: FRect) -> None: ...


class Row(NamedTuple):
    """A line, a table's row or a picture: something that no page break can split."""

    height: float
    draw: Callable[[FRect], None]
    gap: float = 0  # above it, unless it opens a page
    stays_with_next: bool = False
    can_shrink: bool = False
    head: "Row | None" = None  # of its table, which is repeated on a new page


class Document:
    def __init__(
        self, painter: Painter, column: FRect, illustration: Callable[[str], Illustration]
    ) -> None:
        self._painter, self._column, self._illustration = painter, column, illustration
        self.too_tall = False  # some row of a table is taller than a page

    def pages(self, blocks: Sequence[Block]) -> list[list[Row]]:
        pages: list[list[Row]] = [[]]
        for block in blocks:
            if not isinstance(block, Paragraph | Picture | Table):
                pages.append([])
                continue
            for row in self._rows(block):
                self._add(row, pages)
        return [page for page in pages if page] or [[]]

    def draw(self, page: Sequence[Row], top: float) -> None:
        for number, row in enumerate(page):
            top += row.gap if number else 0
            row.draw(self._column.move_to(top=top, height=row.height))
            top += row.height

    def _add(self, row: Row, pages: list[list[Row]]) -> None:
        room = self._column.height - height_of([*pages[-1], row._replace(height=0)])
        if row.height > room and not (row.can_shrink and room >= _LEAST_SHRINK * row.height):
            carried = [row.head] if row.head and pages[-1][-1:] != [row.head] else []
            while len(pages[-1]) > 1 and pages[-1][-1].stays_with_next:
                carried.insert(0, pages[-1].pop())
            pages.append(carried)
            room = self._column.height - height_of([*carried, row._replace(height=0)])
        self.too_tall |= row.height > room and not row.can_shrink
        pages[-1].append(row._replace(height=min(row.height, room)) if row.can_shrink else row)

    def _rows(self, block: Paragraph | Picture | Table) -> Iterator[Row]:
        if isinstance(block, Table):
            yield from self._table(block)
        elif isinstance(block, Picture):
            shown = self._illustration(block.source)
            width, height = shown.size
            height *= min(1, self._column.width / width, self._column.height / height)
            yield Row(height, partial(self._draw_picture, shown), _GAP, can_shrink=True)
        else:
            size = _HEADING_SIZES[min(block.heading, len(_HEADING_SIZES) - 1)]
            indent = _INDENT * min(6, block.depth + block.is_quoted)
            lines = self._lines(block.spans, self._column.width - indent, size)
            gap = 4 * bool(block.marker) if block.is_tight else _GAP * (1.6 if block.heading else 1)
            for number, line in enumerate(lines):
                draw = partial(self._draw_line, block, line, size, indent, not number)
                yield Row(size * _LEADING, draw, 0 if number else gap, bool(block.heading))

    def _lines(self, spans: Spans, width: float, size: float) -> list[Spans]:
        def between(start: int, end: int) -> Spans:
            parts, offset = [], 0
            for span in spans:
                parts.append(
                    span._replace(text=span.text[max(0, start - offset) : max(0, end - offset)])
                )
                offset += len(span.text)
            *first, last = [part for part in parts if part.text] or [Span("")]
            return *first, last._replace(text=as_a_line(last.text))

        def fits(start: int, end: int) -> bool:
            return self._painter.spans_width(between(start, end), size) <= width - 2

        # An address or a script without spaces may be split here, where there is no better way.
        return [between(*own) for own in line_ranges("".join(span.text for span in spans), fits)]

    def _draw_line(
        self, block: Paragraph, line: Spans, size: float, indent: float, is_first: bool, area: FRect
    ) -> None:
        painter, from_right = self._painter, is_right_to_left(block.text)
        text = area.move(0 if from_right else indent, 0).move_to(width=area.width - indent)
        painter.spans(line, text, size, from_right=from_right)
        margin = FRect(
            text.right if from_right else text.left - _INDENT, area.top, _INDENT, area.height
        )
        if block.marker and is_first:
            painter.spans((Span(block.marker),), margin, size, theme.SOFT_INK, "centre", from_right)
        elif block.is_quoted:
            painter.fill(margin.inflate(4 - _INDENT, 0), theme.BORDER)

    def _draw_picture(self, shown: Illustration, area: FRect) -> None:
        width, height = shown.size
        shown.draw(
            self._painter, area.move_to(width=area.height * width / height, centerx=area.centerx)
        )

    def _table(self, table: Table) -> Iterator[Row]:
        widths, head = self._column_widths(table), None
        from_right = is_right_to_left("".join(span.text for cell in table.rows[0] for span in cell))
        for cells in table.rows:
            lines = [
                self._lines(cell, width - 2 * _CELL_PAD, _CELL_SIZE)
                for cell, width in zip(cells, widths, strict=True)
            ]
            height = max(map(len, lines)) * _CELL_SIZE * _LEADING + _CELL_PAD
            draw = partial(self._draw_cells, lines, widths, table.alignments, from_right, not head)
            row = Row(height, draw, 0 if head else _GAP, stays_with_next=not head, head=head)
            head = head or row
            yield row

    def _column_widths(self, table: Table) -> list[float]:
        """Give each column room for its longest word, and share the rest out by need."""
        painter, least, most = self._painter, [], []
        for cells in zip(*table.rows, strict=True):
            words = (word for cell in cells for span in cell for word in span.text.split())
            longest = max(
                (painter.text_width(word, _CELL_SIZE, bold=True) for word in words), default=0
            )
            least.append(min(longest, self._column.width / 2) + 2 * _CELL_PAD + 3)
            whole = max(painter.spans_width(cell, _CELL_SIZE) for cell in cells)
            most.append(max(least[-1], whole + 2 * _CELL_PAD + 3))
        if (spare := self._column.width - sum(least)) < 0:
            painter.cut_short.add("a table with " + "".join(span.text for span in table.rows[0][0]))
            return [width * self._column.width / sum(least) for width in least]
        share = min(1, spare / max(1, sum(most) - sum(least)))
        return [low + (high - low) * share for low, high in zip(least, most, strict=True)]

    def _draw_cells(
        self,
        cells: list[list[Spans]],
        widths: list[float],
        alignments: Sequence[str],
        from_right: bool,
        is_head: bool,
        area: FRect,
    ) -> None:
        painter, step = self._painter, _CELL_SIZE * _LEADING
        area = area.move_to(width=sum(widths), **({"right": area.right} if from_right else {}))
        if is_head:
            painter.fill(area, theme.BUTTON)
        painter.fill(area.move_to(height=1, bottom=area.bottom), theme.BORDER)
        left = area.left
        columns = list(zip(cells, widths, alignments, strict=True))
        for lines, width, align in columns[::-1] if from_right else columns:
            row = FRect(left + _CELL_PAD, area.top + _CELL_PAD / 2, width - 2 * _CELL_PAD, step)
            for number, line in enumerate(lines):
                place = row.move(0, number * step)
                painter.spans(
                    line, place, _CELL_SIZE, align=cast(Align, align), from_right=from_right
                )
            left += width


def height_of(rows: Sequence[Row]) -> float:
    return sum(row.height + row.gap for row in rows) - (rows[0].gap if rows else 0)

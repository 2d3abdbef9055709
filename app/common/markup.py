"""A page's text as blocks: paragraphs, pictures and tables. Markdown is parsed by markdown-it."""

import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

# People leave the spaces in a picture's name, where Markdown wants brackets round it.
_SPACED_NAME = re.compile(r'(!\[[^\]\n]*\]\()([^<>()"\n]* [^<>()"\n]*\.\w{3,4})\)')


class Span(NamedTuple):
    text: str
    bold: bool = False
    italic: bool = False


class Paragraph(NamedTuple):
    spans: tuple[Span, ...]
    heading: int = 0  # its level
    depth: int = 0  # of lists
    marker: str = ""
    is_quoted: bool = False
    is_tight: bool = False  # with no gap above it

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


class Picture(NamedTuple):
    source: str
    line: int


class Table(NamedTuple):
    rows: tuple[tuple[tuple[Span, ...], ...], ...]  # the first is its head
    alignments: tuple[str, ...]


class PageBreak(NamedTuple):
    pass


Block = Paragraph | Picture | Table | PageBreak


def blocks_of(text: str, is_markdown: bool) -> list[Block]:
    if not is_markdown:
        parts = re.split(r"\n(?:[^\S\n]*\n)+", text.strip("\n"))
        lines = (own for part in parts for own in enumerate(part.split("\n")))
        return [Paragraph((Span(line),), is_tight=number > 0) for number, line in lines]
    from markdown_it import MarkdownIt  # plain pages do without it
    from markdown_it.tree import SyntaxTreeNode

    tokens = MarkdownIt("commonmark").enable("table").parse(_SPACED_NAME.sub(r"\1<\2>)", text))
    return list(_blocks(SyntaxTreeNode(tokens).children, Paragraph(())))


def as_literal(text: str) -> str:
    """Write text so that Markdown shows it as it is."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))


def _blocks(nodes: Sequence["SyntaxTreeNode"], style: Paragraph) -> Iterator[Block]:
    for node in nodes:
        line = node.map[0] + 1 if node.map else 0
        match node.type:
            case "paragraph" | "heading":
                level = int(node.tag[1]) if node.type == "heading" else 0
                parts = _inline(node.children[0].children, Span("", bold=bool(level)), line)
                yield from _paragraphs(parts, style._replace(heading=level))
            case "html_block":
                yield from _paragraphs(_html(node.content.strip(), Span(""), line), style)
            case "fence" | "code_block":
                yield style._replace(spans=(Span(node.content.rstrip("\n")),), is_quoted=True)
            case "blockquote":
                yield from _blocks(node.children, style._replace(is_quoted=True))
            case "bullet_list" | "ordered_list":
                for number, item in enumerate(node.children):
                    count = int(node.attrs.get("start", 1)) + number
                    marker = f"{count}." if node.type == "ordered_list" else "•"
                    own = {"depth": style.depth + 1, "is_tight": bool(number or style.depth)}
                    yield from _blocks(item.children, style._replace(marker=marker, **own))  # type: ignore[arg-type]
            case "table":
                yield _table(node, line)
            case "hr":
                yield PageBreak()
        style = style._replace(marker="")


def _paragraphs(parts: Iterator[Span | Picture], style: Paragraph) -> Iterator[Block]:
    """Set each picture apart from the text around it."""
    for is_text, run in groupby(parts, lambda part: isinstance(part, Span)):
        own = list(run)
        paragraph = style._replace(spans=tuple(part for part in own if isinstance(part, Span)))
        if is_text and paragraph.text.strip():
            yield paragraph
            style = style._replace(marker="")
        yield from (part for part in own if isinstance(part, Picture))


def _inline(nodes: Sequence["SyntaxTreeNode"], style: Span, line: int) -> Iterator[Span | Picture]:
    for node in nodes:
        match node.type:
            case "strong" | "em":
                emphasis = {"bold" if node.type == "strong" else "italic": True}
                yield from _inline(node.children, style._replace(**emphasis), line)  # type: ignore[arg-type]
            case "link":  # it cannot be followed, so its address is spelt out
                yield from _inline(node.children, style, line)
                if node.markup != "autolink":
                    address = unquote(str(node.attrs["href"])).removeprefix("mailto:")
                    yield style._replace(text=f" ({address})")
            case "image":
                yield Picture(unquote(str(node.attrs["src"])), line)
            case "html_inline":
                yield from _html(node.content, style, line)
            case "softbreak" | "hardbreak":
                line += 1
                yield style._replace(text=" " if node.type == "softbreak" else "\n")
            case _:
                yield style._replace(
                    text=node.content, bold=style.bold or node.type == "code_inline"
                )


def _table(node: "SyntaxTreeNode", line: int) -> Table:
    rows = [row.children for part in node.children for row in part.children]

    def spans(cell: "SyntaxTreeNode") -> tuple[Span, ...]:
        parts = _inline(cell.children[0].children, Span("", bold=cell.type == "th"), line)
        return tuple(p if isinstance(p, Span) else Span(f"![]({p.source})") for p in parts)

    styles = (str(cell.attrs.get("style", "")).partition(":")[2] for cell in rows[0])
    alignments = tuple({"center": "centre", "right": "right"}.get(own, "left") for own in styles)
    return Table(tuple(tuple(map(spans, row)) for row in rows), alignments)


def _html(source: str, style: Span, line: int) -> Iterator[Span | Picture]:
    """Read pictures, line breaks and comments. Anything else, such as <Enter>, is text."""
    parts: list[Span | Picture] = []

    class Reader(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            if tag == "img":
                parts.append(Picture(dict(attrs).get("src") or "", line))
            else:
                self.handle_data("\n" if tag == "br" else self.get_starttag_text() or "")

        handle_startendtag = handle_starttag

        def handle_endtag(self, tag: str) -> None:
            self.handle_data(f"</{tag}>")

        def handle_data(self, data: str) -> None:
            parts.append(style._replace(text=data))

    reader = Reader()
    reader.feed(source)
    reader.close()
    return iter(parts)

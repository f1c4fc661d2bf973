"""Showing that a block of lines is a grid's, with one bit for each of its bytes.

The readers refuse a row of another width. What they take too lightly is found here: a quote
that is stray or left open, an escape that escapes nothing, and what one format or another drops.
"""

from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from levada.formats.arrays import array_of
from levada.formats.regular_csv import Grid, Irregular

Bits = NDArray[np.uint64]
_ONE, _LAST = np.uint64(1), np.uint64(63)
_SPACE, _POINT, _NINE = b" .9"


class Block:
    """Its last byte is a line's end."""

    def __init__(self, text: bytes, grid: Grid) -> None:
        self.text, self.grid = text, grid
        self.data = np.frombuffer(text, np.uint8)
        self._places: dict[str, Bits] = {}
        self._quoting: tuple[Bits, Bits] | None = None  # the quotes, and what is inside them
        self.has_quotes = bool(grid.quote) and grid.quote.encode() in text
        self.has_doubled_quotes = False

    def prove(self) -> bool:
        """Raises Irregular, or tells whether the escape character is in use."""
        grid, text = self.grid, self.text
        if b"\0" in text or not _is_utf8(text):  # Arrow finds no delimiter after a NUL
            raise Irregular
        escapes = self._escapes() if self.has_quotes or not grid.quote else None
        if self.has_quotes:
            quotes = self._of(grid.quote)
            self._prove_quotes(quotes if escapes is None else quotes & ~_after(escapes), escapes)
        elif escapes is not None:
            raise Irregular
        if grid.trims:
            _none(self._padding)
        if len(grid.columns) == 1:  # or Arrow would refuse a line of spaces
            _none(_after(self._of(" ")) & self._ends)
        if grid.literal:
            halves = _after(self._of("\r")) & self._of("\n")
            _none(_after(self._ends, first=1) & self._ends & ~halves)
        if grid.literal and grid.header:
            may_repeat = (_after(self._ends, first=1) & self._of(chr(grid.header[0]))).any()
            if may_repeat and grid.header in text and grid.header in text.splitlines():
                raise Irregular
        return escapes is not None

    def has_in_a_number(self, letters: str) -> bool:
        """Whether any of these follows a digit or a point, in any cell."""
        if not (found := self._of(letters)).any():
            return False
        numerals = _packed(self.data - np.uint8(_POINT) <= _NINE - _POINT)
        return bool((found & _after(numerals)).any())

    def may_misspell_integers(self) -> bool:
        """Of a proved block: whether any cell is padded, or starts as `+7`, `-0` or `07` does."""
        starts, zeros = self._starts, self._of("0")
        zero_led = _after(starts & zeros) & ~self._edges & ~self._of(".")
        signed = _after(starts & self._of("-")) & zeros | starts & self._of("+")
        return bool((zero_led | signed | self._padding).any())

    def cell_ends(self) -> NDArray[np.intp] | None:
        """Of a proved block: the delimiter or LF after each cell. None if a CR ends a line."""
        returns = self._outside(self._of("\r")) if b"\r" in self.text else None
        if returns is not None and (_after(returns) & ~self._of("\n")).any():
            return None
        ends = self._outside(self._of("\n" + self.grid.delimiter))
        return np.flatnonzero(np.unpackbits(ends.view(np.uint8), bitorder="little").view(np.bool_))

    def count_lines(self) -> int:
        return int(np.bitwise_count(self._outside(self._of("\n"))).sum())

    def _outside(self, bits: Bits) -> Bits:
        return bits & ~self._quoting[1] if self._quoting else bits

    def _escapes(self) -> Bits | None:
        """None if every one of them stands for itself."""
        quote, escape = self.grid.quote, self.grid.escape
        if not escape or escape.encode() not in self.text:
            return None
        escapes = self._of(escape)
        escapable = escapes | self._of(quote or self.grid.delimiter)
        if not (_after(escapes) & escapable).any():
            return None
        if (_after(escapes) & escapes).any():
            mark = escape.encode()
            escapes = Block(self.text.replace(mark * 2, mark + b"\0"), self.grid)._of(escape)
        _none(_after(escapes) & ~escapable)
        return escapes

    def _prove_quotes(self, quotes: Bits, escapes: Bits | None) -> None:
        inside = _odd_so_far(quotes)
        self._quoting = quotes, inside
        opening, closing = quotes & inside, quotes & ~inside
        # A doubled quote looks like one that closes, and one that opens.
        self.has_doubled_quotes = bool((_after(closing) & opening).any())
        edges = self._separators if self.grid.escape else self._separators | quotes
        _none(opening & ~_after(edges, first=1) | _after(closing) & ~edges)
        _none(inside[-1:] >> _LAST if self.grid.multi_line else inside & self._ends)
        if escapes is not None:
            _none(escapes & ~inside)
        if self.grid.null_text:  # then `""` is not null
            _none(_after(opening & ~_after(closing)) & closing & _before(self._separators))

    @cached_property
    def _edges(self) -> Bits:
        """What a cell's value lies between."""
        if not self._quoting:
            return self._separators
        quotes, inside = self._quoting
        outer = self._separators & ~inside
        edges: Bits = outer | quotes & (_after(outer, first=1) | _before(outer))
        return edges

    @cached_property
    def _starts(self) -> Bits:
        return _after(self._edges, first=1)

    @cached_property
    def _padding(self) -> Bits:
        spaces = _packed(self.data <= _SPACE)
        spaces &= ~self._ends & ~self._edges & (self._starts | _before(self._edges))
        return spaces

    @cached_property
    def _ends(self) -> Bits:
        return self._of("\r\n")

    @cached_property
    def _separators(self) -> Bits:
        return self._ends | self._of(self.grid.delimiter)

    def _of(self, characters: str) -> Bits:
        return reduce(np.bitwise_or, map(self._of_one, characters))

    def _of_one(self, character: str) -> Bits:
        if character not in self._places:
            if (code := ord(character)) in self.text:
                self._places[character] = _packed(self.data == code)
            else:
                self._places[character] = np.zeros(len(self.text) // 64 + 1, "<u8")
        return self._places[character]


def _is_utf8(text: bytes) -> bool:
    try:
        if not text.isascii():
            array_of(text).view(pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _packed(truths: NDArray[np.bool_]) -> Bits:
    packed = np.packbits(truths, bitorder="little")
    packed.resize(len(truths) // 64 * 8 + 8, refcheck=False)
    return packed.view("<u8")


def _after(bits: Bits, first: int = 0) -> Bits:
    """The bytes that follow these."""
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> _LAST
    moved[0] |= first
    return moved


def _before(bits: Bits) -> Bits:
    moved = bits >> _ONE
    moved[:-1] |= bits[1:] << _LAST
    return moved


def _odd_so_far(bits: Bits) -> Bits:
    """The bytes up to which, themselves included, there is an odd number of these."""
    odd = bits.copy()
    for distance in (1, 2, 4, 8, 16, 32):
        odd ^= odd << distance
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> _LAST)
    return odd


def _none(bits: Bits) -> None:
    if bits.any():
        raise Irregular

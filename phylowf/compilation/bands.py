"""Tiles for any alphabet, in either precision.

A *band* has a row for each state and a column, or lane, for each of as many sites as fill a cache
line: 8 in double precision and 16 in single. Matrices are too large for the registers, so they are
read from memory as they are applied.
"""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from phylowf.compilation.jit import inlined, lane_lookup, vector_registers
from phylowf.compilation.tiles import (
    FUSE,
    INT,
    Tile,
    TileType,
    add_product,
    column_sums,
    loading,
    repeated,
    row_pointers,
    rows_at_once,
    rows_of,
    summed,
)

LINE_BYTES = 64
TINY = 1e-36  # still a normal number in single precision
_FRACTION_BITS_AND_BIAS = {32: (23, 127), 64: (52, 1023)}


def _band(rows: int, dtype: Any) -> TileType:
    return TileType(rows, 8 * LINE_BYTES // dtype.bitwidth, dtype)


def _start(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """A pointer to the first number at `array[index]`, given those two and their types."""
    (row,) = row_pointers(context, builder, types.void(*kinds), values, TileType(1, 1))
    return builder.bitcast(row, row.type.pointee.element.as_pointer())


@intrinsic
def load_band(_: Any, array: Any, index: Any, states: Any) -> Any:
    return loading(_band(len(states), array.dtype), array, index, states)


@intrinsic
def load_line(_: Any, array: Any, index: Any) -> Any:
    """One value for each lane."""
    return loading(_band(1, array.dtype), array, index)


@intrinsic
def allowed_states(_: Any, words: Any, index: Any, first_bit: Any, like: Any) -> Any:
    """A band of ones and zeros, from some bits of the lanes' words at `words[index]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (pointer,) = row_pointers(context, builder, signature, values, _band(1, like.dtype))
        shift = repeated(builder, builder.trunc(values[2], INT), like.columns)
        masks = builder.lshr(builder.load(pointer, align=4), shift)
        one, zero = like.row_type([1.0] * like.columns), like.row_type(None)
        bits = (builder.and_(masks, masks.type([1 << i] * like.columns)) for i in range(like.rows))
        are_set = [builder.icmp_unsigned("!=", bit, masks.type(None)) for bit in bits]
        return cgutils.pack_array(builder, [builder.select(on, one, zero) for on in are_set])

    return like(words, index, types.int64, like), generate


@intrinsic
def apply_to_single_states(
    _: Any, matrices: Any, index: Any, words: Any, at: Any, target: Any, to: Any, states: Any
) -> Any:
    """`apply` to a leaf by looking its states up, and return whether that could be done.

    It needs a word for each leaf, single precision, a processor that can, and no ambiguous state
    other than the unknown one.
    """
    size, lookup = len(states), lane_lookup()

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if size <= 16 or matrices.dtype != types.float32 or not lookup:
            return cgutils.false_bit
        entries, given, result = (
            _start(context, builder, signature.args[n : n + 2], values[n:]) for n in (0, 2, 4)
        )
        lanes = vector_registers()[1] // 4
        numbers, whole = ir.VectorType(ir.FloatType(), lanes), ir.VectorType(INT, lanes)
        function_type = ir.FunctionType(numbers, [numbers, whole])
        look_up = cgutils.get_or_insert_function(builder.module, function_type, lookup)

        def piece(pointer: Any, start: int, kind: Any) -> Any:
            return builder.bitcast(builder.gep(pointer, [INT(start)]), kind.as_pointer())

        def all_of(value: int) -> Any:
            return whole([value] * lanes)

        firsts, odd = range(0, LINE_BYTES // 4, lanes), all_of(0)
        masks = [builder.load(piece(given, first, whole), align=4) for first in firsts]
        unknown = [builder.icmp_unsigned("==", own, all_of((1 << size) - 1)) for own in masks]
        for own, is_unknown in zip(masks, unknown, strict=True):
            further_bits = builder.and_(own, builder.sub(own, all_of(1)))
            odd = builder.or_(odd, builder.select(is_unknown, all_of(0), further_bits))
        are_odd = builder.bitcast(builder.icmp_unsigned("!=", odd, all_of(0)), ir.IntType(lanes))
        is_plain = builder.icmp_unsigned("==", are_odd, are_odd.type(0))

        with builder.if_then(is_plain):
            for first, own, is_unknown in zip(firsts, masks, unknown, strict=True):
                as_float = builder.bitcast(builder.sitofp(own, numbers), whole)
                state = builder.sub(builder.lshr(as_float, all_of(23)), all_of(127))
                for i in range(size):
                    found = numbers(None)
                    for start in [*range(0, size - lanes, lanes), size - lanes]:
                        table = builder.load(piece(entries, i * size + start, numbers), align=4)
                        picked = builder.call(look_up, [table, builder.sub(state, all_of(start))])
                        is_reached = builder.icmp_signed(">=", state, all_of(start))
                        found = builder.select(is_reached, picked, found) if start else picked
                    found = builder.select(is_unknown, numbers([1.0] * lanes), found)
                    builder.store(
                        found, piece(result, i * LINE_BYTES // 4 + first, numbers), align=4
                    )
        return is_plain

    return types.boolean(matrices, index, words, at, target, to, states), generate


def _application(is_transposed: bool) -> Any:
    def apply(
        _: Any, matrices: Any, index: Any, source: Any, at: Any, target: Any, to: Any, states: Any
    ) -> Any:
        size, band = len(states), _band(len(states), source.dtype)
        height = rows_at_once(size, LINE_BYTES)
        down, across = (1, size) if is_transposed else (size, 1)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            entries, given, result = (
                _start(context, builder, signature.args[n : n + 2], values[n:]) for n in (0, 2, 4)
            )
            given, result = (
                builder.bitcast(p, band.row_type.as_pointer()) for p in (given, result)
            )
            with cgutils.for_range(builder, INT(size // height)) as block:
                first = builder.mul(block.index, INT(height))
                weights = builder.gep(entries, [builder.mul(first, INT(down))])
                sums: list[list[Any]] = [[] for _ in range(height)]
                for j in range(size):
                    row = builder.load(builder.gep(given, [INT(j)]), align=4)
                    for i in range(height):
                        entry = builder.load(builder.gep(weights, [INT(i * down + j * across)]))
                        term = builder.fmul(repeated(builder, entry, band.columns), row, flags=FUSE)
                        sums[i] = [summed(builder, [*sums[i], term])]
                for i, (row,) in enumerate(sums):
                    builder.store(row, builder.gep(result, [builder.add(first, INT(i))]), align=4)

        return types.void(matrices, index, source, at, target, to, states), generate

    return intrinsic(apply)


# `target[to] = matrices[index] @ source[at]`, and the same with the matrix transposed
apply = _application(is_transposed=False)
apply_transposed = _application(is_transposed=True)


@inlined
def scaled(band: Tile) -> tuple[Tile, Tile, Tile]:
    """The band times the factor of its sums' `binary_scale`, that factor, and the exponent."""
    factor, exponent = binary_scale(column_sums(band) + TINY)
    return band * factor, factor, exponent


def _lane_sums(builder: Any, rows: list[Any]) -> list[Any]:
    """The sum over the lanes of each row, packed in order into as few rows as hold them."""
    lanes = rows[0].type.count
    evens, odds = (ir.VectorType(INT, lanes)(list(range(at, 2 * lanes, 2))) for at in (0, 1))
    for _ in range(lanes.bit_length() - 1):
        pairs = zip(rows[::2], [*rows[1::2], rows[0].type(None)], strict=False)
        rows = [
            builder.fadd(builder.shuffle_vector(a, b, evens), builder.shuffle_vector(a, b, odds))
            for a, b in pairs
        ]
    return rows


@intrinsic
def add_outer_products(
    _: Any, sums: Any, index: Any, left: Any, right: Any, count: Any, states: Any
) -> Any:
    """Add `left[n] @ right[n].T` to `sums[index]`, for each of the first `count` bands."""
    size, register = len(states), vector_registers()[1]
    piece = TileType(1, 8 * register // left.dtype.bitwidth, left.dtype).row_type
    pieces = LINE_BYTES // register  # in a line
    # A block of the sums stays in registers.
    width = max(columns for columns in (1, 2, 4) if size % columns == 0)
    height = rows_at_once(size, width * register)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        result = _start(context, builder, signature.args[:2], values)
        lefts, rights = (
            builder.bitcast(context.make_array(kind)(context, builder, a).data, piece.as_pointer())
            for kind, a in ((left, values[2]), (right, values[3]))
        )

        def block_rows(bands: Any, number: Any, block: Any, rows: int, part: int) -> list[Any]:
            row = builder.add(builder.mul(number, INT(size)), builder.mul(block, INT(rows)))
            first = builder.gep(bands, [builder.mul(row, INT(pieces))])
            pointers = (builder.gep(first, [INT(i * pieces + part)]) for i in range(rows))
            return [builder.load(pointer, align=4) for pointer in pointers]

        with cgutils.loop_nest(builder, [INT(size // height), INT(size // width)], INT) as (i, j):
            cells = [cgutils.alloca_once_value(builder, piece(None)) for _ in range(height * width)]
            with cgutils.for_range(builder, builder.trunc(values[4], INT)) as loop:
                for part in range(pieces):
                    xs = block_rows(lefts, loop.index, i, height, part)
                    ys = block_rows(rights, loop.index, j, width, part)
                    for cell, (x, y) in zip(cells, product(xs, ys), strict=True):
                        add_product(builder, cell, x, y)
            packed = _lane_sums(builder, [builder.load(cell) for cell in cells])
            corner = builder.add(builder.mul(i, INT(height * size)), builder.mul(j, INT(width)))
            run = ir.VectorType(piece.element, width)
            for row in range(height):
                number, lane = divmod(row * width, piece.count)
                lanes = ir.VectorType(INT, width)(list(range(lane, lane + width)))
                added = builder.shuffle_vector(packed[number], packed[number], lanes)
                target = builder.gep(result, [builder.add(corner, INT(row * size))])
                target = builder.bitcast(target, run.as_pointer())
                builder.store(builder.fadd(builder.load(target, align=4), added), target, align=4)

    return types.void(sums, index, left, right, types.int64, states), generate


@intrinsic
def binary_scale(context: Any, line: Any) -> Any:
    """(2^-e, e) for each lane, where e is such that 2^-e times the lane lies in [1, 2)."""
    width = line.dtype.bitwidth
    fraction, bias = _FRACTION_BITS_AND_BIAS[width]
    words = ir.VectorType(ir.IntType(width), line.columns)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(rows_of(builder, values[0])[0], words)
        biased = builder.lshr(bits, words([fraction] * line.columns))
        inverse = builder.sub(words([2 * bias] * line.columns), biased)
        factor = builder.shl(inverse, words([fraction] * line.columns))
        exponent = builder.sub(biased, words([bias] * line.columns))
        parts = builder.bitcast(factor, line.row_type), builder.sitofp(exponent, line.row_type)
        tiles = [cgutils.pack_array(builder, [part]) for part in parts]
        return context.make_tuple(builder, signature.return_type, tiles)

    return types.UniTuple(line, 2)(line), generate


@intrinsic
def power_of_two(_: Any, line: Any) -> Any:
    """Of whole numbers, which are first brought within a range that keeps products normal."""
    width = line.dtype.bitwidth
    fraction, bias = _FRACTION_BITS_AND_BIAS[width]
    words = ir.VectorType(ir.IntType(width), line.columns)

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        exponent = builder.fptosi(rows_of(builder, values[0])[0], words)
        for beyond, bound in (("<", -bias * 3 // 4), (">", bias // 2)):
            bounds = words([bound] * line.columns)
            exponent = builder.select(
                builder.icmp_signed(beyond, exponent, bounds), bounds, exponent
            )
        biased = builder.add(exponent, words([bias] * line.columns))
        bits = builder.shl(biased, words([fraction] * line.columns))
        return cgutils.pack_array(builder, [builder.bitcast(bits, line.row_type)])

    return line(line), generate


@inlined
def rough_log2(line: Tile) -> Tile:
    """Within 1e-5, by the series of 2 artanh about the square root of two."""
    factor, exponent = binary_scale(line)
    z = (line * factor - 2**0.5) / (line * factor + 2**0.5)
    return exponent + 0.5 + z * (2.885390 + z * z * (0.961797 + z * z * 0.577078))

"""A whole table row as one value in numba, which LLVM keeps in the processor's vector registers.

A row's width must be known at compile time. It travels as the length of a tuple, `blocks`, with one entry for each
BLOCK floats, so that numba compiles and caches a kernel for each width.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from roadgraph.arrays import Float32Array

BLOCK = 8
Blocks = tuple[int, ...]
_FAST = ("contract",)  # allows fused multiply-add, and no reordering
_INT = ir.IntType(32)


def blocks_for(dimensions: int) -> Blocks:
    return (0,) * -(-dimensions // BLOCK)


def aligned_table(rows: int, blocks: Blocks) -> Float32Array:
    """Return zeros [rows, width] that start on a cache line."""
    size = rows * len(blocks) * BLOCK
    memory = np.zeros(size + 16, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size].reshape(rows, -1)


class Row(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Row({width})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, _vector(row.width))


def _vector(width: int) -> ir.VectorType:
    return ir.VectorType(ir.FloatType(), width)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    """Point at row `arguments[1]` of the C-ordered table `arguments[0]`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    start = builder.gep(data, [builder.mul(index, index.type(width))])
    return builder.bitcast(start, _vector(width).as_pointer())


def _lanes(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


@intrinsic
def load(_: Any, table: Any, index: Any, blocks: Any) -> Any:
    """`table[index]`."""
    width = len(blocks) * BLOCK

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, width), align=4)

    return Row(width)(table, index, blocks), generate


@intrinsic
def store(_: Any, table: Any, index: Any, row: Any) -> Any:
    """`table[index] = row`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, row.width), align=4)

    return types.void(table, index, row), generate


@intrinsic
def prefetch(_: Any, table: Any, index: Any, blocks: Any) -> Any:
    """Ask for `table[index]` to be brought into the cache."""
    width = len(blocks) * BLOCK

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.bitcast(_address(context, builder, signature, arguments, width), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for byte in range(0, width * 4, 64):
            builder.call(hint, [builder.gep(start, [_INT(byte)]), _INT(0), _INT(3), _INT(1)])

    return types.void(table, index, blocks), generate


@intrinsic
def add_scaled(_: Any, base: Any, factor: Any, row: Any) -> Any:
    """`base + factor * row`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = builder.insert_element(ir.Constant(_vector(1), None), arguments[1], _INT(0))
        product = builder.fmul(_lanes(builder, single, [0] * row.width), arguments[2], flags=_FAST)
        return builder.fadd(arguments[0], product, flags=_FAST)

    return row(base, types.float32, row), generate


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """`left @ right`, summed in a fixed order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = None
        for start in range(0, left.width, BLOCK):
            factors = (_lanes(builder, argument, range(start, start + BLOCK)) for argument in arguments)
            product = builder.fmul(*factors, flags=_FAST)
            total = product if total is None else builder.fadd(total, product, flags=_FAST)
        for half in (4, 2, 1):
            total = builder.fadd(_lanes(builder, total, range(half)), _lanes(builder, total, range(half, 2 * half)))
        return builder.extract_element(total, _INT(0))

    return types.float32(left, right), generate

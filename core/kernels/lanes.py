"""A small matrix product in explicit vectors.

It runs once for every row of a record. A call to BLAS costs more than the product itself, and the
compiler's own loops spend most of their time in getting started.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_LANES, _VECTORS = 16, 2
BLOCK = _LANES * _VECTORS
"""Rows must be a whole number of blocks long."""


def _multiply_add(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    mix, old, gate, drive, new = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    rows, inner = cgutils.unpack_tuple(builder, mix.shape)
    (columns,) = cgutils.unpack_tuple(builder, drive.shape)
    vector, number = ir.VectorType(ir.FloatType(), _LANES), columns.type
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), _LANES), None)

    def places(array: Any, row: Any, column: Any) -> list[Any]:
        first = builder.gep(array.data, [builder.add(builder.mul(row, columns), column)])
        first = builder.bitcast(first, vector.as_pointer())
        return [builder.gep(first, [number(place)]) for place in range(_VECTORS)]

    def loaded(array: Any, row: Any, column: Any) -> list[Any]:
        return [builder.load(place, align=4) for place in places(array, row, column)]

    sums = [cgutils.alloca_once(builder, vector) for _ in range(_VECTORS)]
    blocks = cgutils.for_range_slice(builder, number(0), columns, number(BLOCK))
    with blocks as (column, _), cgutils.for_range(builder, rows) as row:
        gates, drives = loaded(gate, row.index, column), loaded(drive, number(0), column)
        for total, own, driven in zip(sums, gates, drives, strict=True):
            builder.store(builder.fmul(own, driven), total)
        with cgutils.for_range(builder, inner) as source:
            place = builder.add(builder.mul(row.index, inner), source.index)
            share = builder.load(builder.gep(mix.data, [place]))
            share = builder.insert_element(vector(None), share, number(0))
            share = builder.shuffle_vector(share, share, first_lane)
            for total, value in zip(sums, loaded(old, source.index, column), strict=True):
                product = builder.fmul(share, value, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for total, place in zip(sums, places(new, row.index, column), strict=True):
            builder.store(builder.load(total), place, align=4)


def _typed(_: Any, mix: Any, old: Any, gate: Any, drive: Any, new: Any) -> Any:
    arrays = mix, old, gate, drive, new
    suited = all(array.dtype == types.float32 and array.layout == "C" for array in arrays)
    return (types.void(*arrays), _multiply_add) if suited else None


multiply_add = intrinsic(_typed)
"""`new = mix @ old[:n] + gate * drive`, where `mix` has n columns and `drive` is one row."""

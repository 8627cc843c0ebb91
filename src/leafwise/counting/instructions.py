"""Processor instructions that numba does not emit by itself. None of them checks bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BYTE_LANES = 32
INT32_LANES = 8
FLOAT_LANES = 4


def _popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


def _add_bits(typing: Any, target: Any, at: Any, word: Any) -> Any:
    """target.flat[at + k] += bit k of the word, for 32 bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _vector_at(context, builder, target, values[0], values[1], BYTE_LANES)
        bits = builder.bitcast(values[2], ir.VectorType(ir.IntType(1), BYTE_LANES))
        before = builder.load(address, align=1)
        builder.store(builder.sub(before, builder.sext(bits, before.type)), address, align=1)

    return types.void(target, types.int64, types.uint32), generate


def _add_vector(typing: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """target.flat[at + k] += source.flat[start + k], for eight 32-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _vector_at(context, builder, target, values[0], values[1], INT32_LANES)
        other = _vector_at(context, builder, source, values[2], values[3], INT32_LANES)
        total = builder.add(builder.load(address, align=1), builder.load(other, align=1))
        builder.store(total, address, align=1)

    return types.void(target, types.int64, source, types.int64), generate


def _multiply_vector(typing: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """target.flat[at + k] *= source.flat[start + k], for four doubles. Returns their sum."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _vector_at(context, builder, target, values[0], values[1], FLOAT_LANES)
        other = _vector_at(context, builder, source, values[2], values[3], FLOAT_LANES)
        product = builder.fmul(builder.load(address, align=1), builder.load(other, align=1))
        builder.store(product, address, align=1)
        a, b, c, d = (builder.extract_element(product, _lane(k)) for k in range(FLOAT_LANES))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(target, types.int64, source, types.int64), generate


def _add_multiple(typing: Any, target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
    """target.flat[at + k] += factor * source.flat[start + k], for four doubles."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _vector_at(context, builder, target, values[0], values[1], FLOAT_LANES)
        other = _vector_at(context, builder, source, values[2], values[3], FLOAT_LANES)
        factors = before = builder.load(address, align=1)
        for k in range(FLOAT_LANES):
            factors = builder.insert_element(factors, values[4], _lane(k))
        added = builder.fmul(factors, builder.load(other, align=1))
        builder.store(builder.fadd(before, added), address, align=1)

    return types.void(target, types.int64, source, types.int64, types.float64), generate


def _lane(number: int) -> Any:
    return ir.Constant(ir.IntType(32), number)


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: int) -> Any:
    assert kind.layout == "C"
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


popcount: Any = intrinsic(_popcount)
add_bits: Any = intrinsic(_add_bits)
add_vector: Any = intrinsic(_add_vector)
multiply_vector: Any = intrinsic(_multiply_vector)
add_multiple: Any = intrinsic(_add_multiple)

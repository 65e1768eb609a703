"""Vectors of floats for kernels, as portable LLVM types that any CPU can run.

A vector wider than the CPU's registers spans several of them, so `load32` gives register
blocking with no unrolling by hand. Tables are C-ordered 2-D arrays; see `allocate_padded`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

CACHE_LINE_FLOATS = 16
_INT = ir.IntType(32)


# A SIMD vector inside a kernel. Like the code generators' arguments, it has only a Numba type.
Lanes = Any


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def allocate_padded(
    *shape: int, multiple: int = CACHE_LINE_FLOATS, dtype: DTypeLike = "f4"
) -> np.ndarray:
    """Return a cache-line-aligned array of zeros, with the last axis padded to `multiple`."""
    padded = (*shape[:-1], round_up(shape[-1], multiple))
    size = math.prod(padded)
    memory = np.zeros(size + CACHE_LINE_FLOATS, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(padded)


class Vector(types.Type):
    def __init__(self, lanes: int, element: Any = types.float32) -> None:
        self.lanes, self.element = lanes, element
        super().__init__(name=f"{element}x{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _emit_address(
    context: Any, builder: Any, argument_types: Any, values: Any, pointee: Any
) -> Any:
    """Emit a pointer to `table[row, column]`, where `values[:3]` are table, row and column."""
    table = context.make_array(argument_types[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[i], argument_types[i], types.intp) for i in (1, 2))
    offset = builder.add(builder.mul(row, builder.extract_value(table.shape, 1)), column)
    return builder.bitcast(builder.gep(table.data, [offset]), pointee.as_pointer())


def _emit_shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    order = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(order))(order))


def _emit_broadcast(context: Any, builder: Any, value: Any, value_type: Any, vector: Vector) -> Any:
    """Return `value` if it is a vector, and otherwise broadcast it to every lane of `vector`."""
    if isinstance(value_type, Vector):
        return value
    number = context.cast(builder, value, value_type, vector.element)
    single = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, _INT(0))
    return _emit_shuffle(builder, single, single, [0] * vector.lanes)


def _make_llvm_call(name: str) -> Callable[..., Any]:
    """Return a function that emits a call to the vector intrinsic `llvm.<name>`."""

    def call(builder: Any, *values: Any) -> Any:
        vector_type = values[0].type
        signature = ir.FunctionType(vector_type, [vector_type] * len(values))
        full_name = f"llvm.{name}.v{vector_type.count}{vector_type.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, values)

    return call


def _build_lanewise(build: Callable[..., Any], *argument_types: Any) -> Any:
    """Return the signature and code generator of a lane-wise operation; scalars are broadcast."""
    vector = next(candidate for candidate in argument_types if isinstance(candidate, Vector))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, argument_types, strict=True)
        return build(builder, *(_emit_broadcast(context, builder, *pair, vector) for pair in pairs))

    return vector(*argument_types), generate


def _make_unary(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, x: _build_lanewise(build, x))


def _make_binary(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, x, y: _build_lanewise(build, x, y))


def _define_operator(build: Callable[..., Any], *symbols: Any) -> None:
    """Overload the operators `symbols` for vectors with the code that `build` emits."""
    apply = _make_binary(build)

    def select_overload(x, y):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        if isinstance(x, Vector) or isinstance(y, Vector):
            return lambda x, y: apply(x, y)
        return None

    for symbol in symbols:
        overload(symbol)(select_overload)


def _make_loader(lanes: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointee = context.get_value_type(signature.return_type)
        return builder.load(
            _emit_address(context, builder, signature.args, values, pointee), align=4
        )

    def load(_: Any, table: Any, row: Any, column: Any) -> Any:
        return Vector(lanes, table.dtype)(table, row, column), generate

    return intrinsic(load)


def _make_converter(element: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convert = builder.fpext if element == types.float64 else builder.fptrunc
        return convert(values[0], context.get_value_type(signature.return_type))

    return intrinsic(lambda _, vector: (Vector(vector.lanes, element)(vector), generate))


def _make_zeros(lanes: int, element: Any = types.float32) -> Any:
    vector = Vector(lanes, element)
    return intrinsic(lambda _: (vector(), lambda context, *_: context.get_value_type(vector)(None)))


@intrinsic
def _store(_: Any, table: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _emit_address(context, builder, signature.args, values, values[3].type)
        builder.store(values[3], address, align=4)

    return types.void(table, row, column, vector), generate


@intrinsic
def _load_word(_: Any, table: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _emit_address(context, builder, signature.args, values, ir.IntType(64))
        return builder.load(address, align=1)

    return types.uint64(table, row, column), generate


@intrinsic
def _prefetch(_: Any, table: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _emit_address(context, builder, signature.args, values, ir.IntType(8))
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(table, row, column), generate


def _emit_add_pairs(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    """Add adjacent lanes of two vectors; `order` lists the left lane of each pair."""
    left = _emit_shuffle(builder, first, second, order)
    return builder.fadd(left, _emit_shuffle(builder, first, second, [lane + 1 for lane in order]))


def _emit_add_halves(builder: Any, vector: Any) -> Any:
    lanes = range(vector.type.count)
    half = len(lanes) // 2
    low, high = (
        _emit_shuffle(builder, vector, vector, part) for part in (lanes[:half], lanes[half:])
    )
    return builder.fadd(low, high)


@intrinsic
def _reduce_sum(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        remaining = values[0]
        while remaining.type.count > 1:
            remaining = _emit_add_halves(builder, remaining)
        return builder.extract_element(remaining, _INT(0))

    return vector.element(vector), generate


@intrinsic
def _reduce_sums4(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        order = [0, 2, 8, 10, 4, 6, 12, 14]
        first = _emit_add_pairs(builder, values[0], values[1], order)
        second = _emit_add_pairs(builder, values[2], values[3], order)
        return _emit_add_halves(builder, _emit_add_pairs(builder, first, second, order))

    return Vector(4)(a, b, c, d), generate


def _emit_swap_pairs(builder: Any, x: Any) -> Any:
    return _emit_shuffle(builder, x, x, [lane ^ 1 for lane in range(x.type.count)])


def _emit_maximum(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _emit_exp(builder: Any, x: Any) -> Any:
    """Emit e^x as 2^n e^r, with a float32-accurate Taylor series for |r| ≤ ln(2)/2."""
    floats, integers = x.type, ir.VectorType(_INT, x.type.count)

    def make_constant(value: float) -> Any:
        return floats([value] * floats.count)

    # Keep 2^n, and gradients scaled by it, clear of denormal numbers, which are very slow.
    x = _emit_maximum(builder, make_constant(-50.0), x)
    x = builder.select(builder.fcmp_ordered(">", x, make_constant(50.0)), make_constant(50.0), x)
    n = _make_llvm_call("rint")(builder, builder.fmul(x, make_constant(1 / np.log(2))))
    remainder = _make_llvm_call("fmuladd")(builder, n, make_constant(-np.log(2)), x)
    series = make_constant(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = _make_llvm_call("fmuladd")(builder, series, remainder, make_constant(coefficient))
    exponent = builder.add(builder.fptosi(n, integers), integers([127] * floats.count))
    power = builder.bitcast(builder.shl(exponent, integers([23] * floats.count)), floats)
    return builder.fmul(series, power)


_define_operator(lambda builder, x, y: builder.fadd(x, y), operator.add, operator.iadd)
_define_operator(lambda builder, x, y: builder.fsub(x, y), operator.sub, operator.isub)
_define_operator(lambda builder, x, y: builder.fmul(x, y), operator.mul)
_define_operator(lambda builder, x, y: builder.fdiv(x, y), operator.truediv)

load4, load8, load16, load32 = _make_loader(4), _make_loader(8), _make_loader(16), _make_loader(32)
zeros8, zeros16, zeros32 = _make_zeros(8), _make_zeros(16), _make_zeros(32)
double_zeros4 = _make_zeros(4, types.float64)
as_single, as_double = _make_converter(types.float32), _make_converter(types.float64)
store: Any = _store
load_word: Any = _load_word  # an unaligned 8-byte load from a table of bytes
prefetch: Any = _prefetch
reduce_sum: Any = _reduce_sum  # the sum of a vector's lanes
reduce_sums4: Any = _reduce_sums4  # the sums of four 8-lane vectors, as one 4-lane vector
absolute, sqrt, exp = (
    _make_unary(_make_llvm_call("fabs")),
    _make_unary(_make_llvm_call("sqrt")),
    _make_unary(_emit_exp),
)
swap_pairs = _make_unary(_emit_swap_pairs)  # swaps lanes 0 and 1, 2 and 3, and so on
maximum, copysign = _make_binary(_emit_maximum), _make_binary(_make_llvm_call("copysign"))
multiply_add: Any = intrinsic(
    lambda _, x, y, z: _build_lanewise(_make_llvm_call("fmuladd"), x, y, z)
)

"""Help for kernels whose arrays have outgrown the processor's cache.

They ask for a row some steps before they need it. Their callers allocate the arrays, since NumPy
gets huge pages for large ones and numba does not.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types

AHEAD = 12  # steps of a loop, which last about as long as a read from memory

# An intrinsic is called without its first argument, which type checkers cannot follow.
intrinsic: Callable[[Any], Any] = numba.extending.intrinsic


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Ask for the start of a row ahead of its use. A row that is out of bounds does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        held = context.make_array(signature.args[0])(context, builder, values[0])
        index = context.cast(builder, values[1], signature.args[1], types.intp)
        distance = builder.mul(index, builder.extract_value(held.strides, 0))
        address = builder.gep(builder.bitcast(held.data, cgutils.voidptr_t), [distance])
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, row), generate

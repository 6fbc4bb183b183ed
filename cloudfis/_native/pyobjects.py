"""Reading a call's own argument tuple from a kernel, so one signature serves any input count."""

import math
from typing import Annotated, Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox


class _TupleType(types.Type):
    pass


PyTuple: TypeAlias = Annotated[Any, _TupleType("python_tuple")]
register_model(_TupleType)(models.OpaqueModel)


@unbox(_TupleType)
def _borrow(kind: Any, items: Any, context: Any) -> Any:
    return NativeValue(items)


class _AddressType(types.Integer):
    pass


Address: TypeAlias = Annotated[Any, _AddressType("address", 64, True)]
"""An int that is unboxed by the C API's direct route, not its general one."""
register_model(_AddressType)(models.IntegerModel)


@unbox(_AddressType)
def _read_address(kind: Any, number: Any, context: Any) -> Any:
    return NativeValue(
        context.builder.ptrtoint(context.pyapi.long_as_voidptr(number), ir.IntType(64))
    )


@intrinsic
def tuple_length(typing: Any, items: Any) -> Any:
    """`len(items)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_python_api(builder).tuple_size(args[0])

    return types.intp(items), generate


@intrinsic
def number_at(typing: Any, items: Any, index: Any) -> Any:
    """`items[index]` if it is a float or an int, else NaN."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        api = context.get_python_api(builder)
        item = builder.call(
            _c_function(builder, "PyTuple_GetItem", api.pyobj, api.pyobj, api.py_ssize_t), args
        )
        subtype = _c_function(builder, "PyType_IsSubtype", ir.IntType(32), api.pyobj, api.pyobj)
        kind = api.get_type(item)
        is_float = builder.call(subtype, [kind, api.get_c_object("PyFloat_Type")])
        is_int = builder.icmp_unsigned("==", kind, api.get_c_object("PyLong_Type"))
        result = cgutils.alloca_once_value(builder, ir.DoubleType()(math.nan))
        with builder.if_then(cgutils.is_not_null(builder, is_float)):
            builder.store(api.float_as_double(item), result)
        with builder.if_then(is_int):
            value = api.float_as_double(item)
            with builder.if_else(api.c_api_error()) as (overflowed, converted):
                with overflowed:
                    api.err_clear()
                with converted:
                    builder.store(value, result)
        return builder.load(result)

    return types.float64(items, types.intp), generate


def _c_function(builder: Any, name: str, result: Any, *args: Any) -> Any:
    return cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, args), name)

"""The array types of this package's kernels.

A *row* is one run of one candidate law. Rows lie along the last axis of every array.
"""

from typing import Annotated, Any, TypeAlias

from numba.core import types

Table: TypeAlias = Annotated[Any, types.Array(types.float64, 2, "C")]
Block: TypeAlias = Annotated[Any, types.Array(types.float64, 3, "C")]

"""How the loops over pixels are compiled.

Their inner loops run from 0 over slices of rows: Numba then knows that no index is negative, and
uses vector instructions.
"""

from collections.abc import Callable
from typing import TypeVar

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code for the next process."""
    options = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz", "nnan", "ninf"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        return numba.njit(**options)(function)


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    """A read-only, C-ordered uint8 view: the one array type that each kernel is compiled for."""
    view = np.ascontiguousarray(pixels).view(np.uint8)
    view.flags.writeable = False
    return view

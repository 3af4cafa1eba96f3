"""Which of a user's objects may be converted to an array without a loss of meaning."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

NUMBERS = (int, float, complex, np.bool_, np.number)
LISTS = (list, tuple)

_PROTOCOLS = "__array__", "__array_interface__", "__cuda_array_interface__", "__dlpack__"
# What to call instead, by package.
_ADVICE = {
    "dask": "Pass {}.compute(), or fill its mask with dask.array.ma.filled",
    "numpy.ma": "Pass {}.filled(value)",
    "pandas": "Pass {}.to_numpy(dtype, na_value=value), with axis=0 for columns",
    "xarray": "Call it through xarray.apply_ufunc, which matches dimensions by name",
}


def is_plain_numpy(value: Any) -> bool:
    """A mask, or units that have their own arithmetic, would be lost."""
    if not isinstance(value, np.ndarray) or isinstance(value, np.ma.MaskedArray):
        return False
    return type(value).__array_ufunc__ is np.ndarray.__array_ufunc__


def is_plain_series(value: Any) -> bool:
    """A column of pandas whose values are a NumPy array, and so has no missing ones but NaN."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, (pandas.Series, pandas.Index)):
        return False
    return isinstance(value.dtype, np.dtype)


def labels_differ(a: Any, b: Any) -> bool:
    """Whether pandas would match the two by label, in another way than by position."""
    series = getattr(sys.modules.get("pandas"), "Series", ())
    return isinstance(a, series) and isinstance(b, series) and not a.index.equals(b.index)


def is_array(value: Any) -> bool:
    """Whether it is some library's array. A compiler cannot ask a symbolic number for attributes."""
    if isinstance(value, (*NUMBERS, *LISTS, np.generic)):
        return False
    return any(hasattr(value, name) for name in _PROTOCOLS)


def as_list(value: Any) -> Any:
    """A Series or any other sequence that is no array becomes a list. The rest stays as it is."""
    if isinstance(value, (*NUMBERS, *LISTS, np.generic, np.ndarray, str, dict, set)):
        return value
    if is_plain_series(value):
        return value.tolist()
    return list(value) if hasattr(value, "__len__") and not is_array(value) else value


def leaves(value: Any) -> Iterator[Any]:
    """The elements of nested lists."""
    if isinstance(value, (*LISTS, range)):
        for element in value:
            yield from leaves(element)
    else:
        yield value


def listed_arrays(value: Any) -> Iterator[Any]:
    """The arrays in nested lists. A long list of numbers takes no loop in Python."""
    if isinstance(value, LISTS) and (len(value) < 64 or not set(map(type, value)) <= {int, float}):
        for element in value:
            if is_array(element):
                yield element
            else:
                yield from listed_arrays(element)


def advice(name: str, value: Any) -> str:
    module = type(value).__module__ + "."
    for package, text in _ADVICE.items():
        if module.startswith(package + "."):
            return text.format(name)
    return "Convert it first, if its elements are all that it means"

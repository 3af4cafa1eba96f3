"""The public functions. The stub beside this file gives type checkers their options and results."""

from typing import Any

from ._call import call
from ._scan import LOGADDEXP, MAX, MIN, PRODUCT, RECURRENCE, SUM


def cumsum(x: Any, axis: Any = None, dtype: Any = None, out: Any = None, **options: Any) -> Any:
    """Returns the running sum of `x` along `axis`: 1 2 3 gives 1 3 6.

    Booleans and integers are summed in 64 bits unless `dtype` or `out` has another type. A float32
    or float64 sum of non-negative values never falls. `help(ksscan)` describes the options.
    """
    return call("cumsum", SUM, None, x, axis, dtype, out, options)


def cumprod(x: Any, axis: Any = None, dtype: Any = None, out: Any = None, **options: Any) -> Any:
    """Returns the running product of `x` along `axis`: 1 2 3 gives 1 2 6.

    The default type is that of `cumsum`. Derivatives are right where `x` has zeros.
    `help(ksscan)` describes the options.
    """
    return call("cumprod", PRODUCT, None, x, axis, dtype, out, options)


def cummin(x: Any, axis: Any = None, dtype: Any = None, out: Any = None, **options: Any) -> Any:
    """Returns the running minimum of `x` along `axis`: 2 3 1 gives 2 2 1.

    The default type is that of `x`, and NaN spreads. Of equal elements, the one scanned last gives
    the index and gets the gradient. `help(ksscan)` describes the options.
    """
    return call("cummin", MIN, None, x, axis, dtype, out, options)


def cummax(x: Any, axis: Any = None, dtype: Any = None, out: Any = None, **options: Any) -> Any:
    """Returns the running maximum of `x` along `axis`: 2 1 3 gives 2 2 3.

    The default type is that of `x`, and NaN spreads. Of equal elements, the one scanned last gives
    the index and gets the gradient. `help(ksscan)` describes the options.
    """
    return call("cummax", MAX, None, x, axis, dtype, out, options)


def logcumsumexp(
    x: Any, axis: Any = None, dtype: Any = None, out: Any = None, **options: Any
) -> Any:
    """Returns `log(cumsum(exp(x)))` along `axis`, without overflow on the way.

    The default type is that of `x`, or float64 for integers. `help(ksscan)` describes the options.
    """
    return call("logcumsumexp", LOGADDEXP, None, x, axis, dtype, out, options)


def offsets(x: Any, axis: Any = None, dtype: Any = None, out: Any = None, **options: Any) -> Any:
    """Returns the running sum of `x` with both ends: 1 2 3 gives 0 1 3 6.

    The result is one longer than `x` along `axis`, and its default type is that of `cumsum`.
    `help(ksscan)` describes the options, of which it lacks `exclusive`, `segments` and `keys`.
    """
    return call("offsets", SUM, None, x, axis, dtype, out, options)


def recurrence(
    a: Any, b: Any, axis: Any = None, dtype: Any = None, out: Any = None, **options: Any
) -> Any:
    """Returns `h` with `h[t] = a[t] * h[t - 1] + b[t]` along `axis`.

    `a` is a number, or an array that broadcasts with `b`. `init` is `h[-1]`; without it, `h[0]` is
    `b[0]`. The total is the last `h`, in float32 if `h` has 16 bits, and so may be the `init` of
    the next call. The default type is that of `a * b`, or float64 for integers. `help(ksscan)`
    describes the options.
    """
    return call("recurrence", RECURRENCE, a, b, axis, dtype, out, options)

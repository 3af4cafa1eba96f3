"""The options that are composed of scans and the elementwise functions of the arrays' library."""

import math
from typing import Any

from ._kind import Kind
from ._scan import LOGADDEXP, MAX, MIN, PRODUCT, Arrays, Scan, resized


def without_nans(kind: Kind, scan: Scan, arrays: Arrays) -> Arrays:
    """Puts the identity in place of each NaN. For a recurrence that is a step which keeps h."""
    xp, x, a = kind.xp, arrays.x, arrays.a
    identity = {PRODUCT: 1, MIN: math.inf, MAX: -math.inf, LOGADDEXP: -math.inf}.get(scan.op, 0)
    with kind.temporaries(x):
        missing = xp.isnan(x) if a is None else xp.isnan(x) | xp.isnan(a)
        a = None if a is None else xp.where(missing, 1, a)
        return arrays._replace(x=xp.where(missing, identity, x), a=a)


def indices_of_extremes(kind: Kind, scan: Scan, arrays: Arrays) -> Any:
    """The index of the latest element that was an extreme, or -1 if there is none."""
    xp, x, length = kind.xp, arrays.x, arrays.x.shape[scan.axis]
    with kind.temporaries(x):
        x = kind.cast(x, scan.dtype)
        extremes = kind.run(scan._replace(exclusive=False, total=False), arrays)[0]
        places = kind.arange(length, x).reshape(resized((1,) * x.ndim, scan.axis, length))
        marks = xp.where((x == extremes) | xp.isnan(x), places, length if scan.reverse else -1)
    dtype, op = str(kind.type_name(marks.dtype)), MIN if scan.reverse else MAX
    latest = scan._replace(dtype=dtype, op=op, total=False)
    found = kind.run(latest, arrays._replace(x=marks, init=None))[0]
    if arrays.init is None and not scan.exclusive:
        return found
    return xp.where((found < 0) | (found >= length), -1, found)

"""The derivatives of every scan, as further scans, for PyTorch and JAX alike.

With h[t] = op(h[t - 1], x[t]), the tangents follow a linear recurrence:

    dh[t] = carry[t] * dh[t - 1] + gain[t] * dx[t]

Its coefficients divide by no input, so zeros in a product are no special case. Gradients come from
its transpose, which is a recurrence in the other direction. Both are formed in at least float32.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._scan import (
    LOGADDEXP,
    MAX,
    MIN,
    PRODUCT,
    RECURRENCE,
    RESET_RECURRENCE,
    SUM,
    Scan,
    Shape,
    resized,
)

_Scaling = Callable[[Any], Any]  # linear and elementwise, and so its own transpose


def _unscaled(array: Any) -> Any:
    return array


class _Linear(NamedTuple):
    """The recurrence of the tangents, and the scaling of each of its inputs and outputs."""

    scan: Scan
    carry: Any
    x: _Scaling = _unscaled
    init: _Scaling = _unscaled
    result: _Scaling = _unscaled
    total: _Scaling = _unscaled


@dataclass(frozen=True)
class Derivatives:
    """The rules, in terms of one library's differentiable functions. None stands for zeros."""

    xp: Any
    scan: Callable[[Scan, Any, Any, Any, Any], tuple[Any, Any]]  # of x, a, init and segments
    cast: Callable[[Any, str], Any]
    constant: Callable[[Any], Any]  # the same values, without derivatives
    zeros: Callable[[Shape, Any], Any]  # of the type and on the device of an array
    times: Callable[[Any, Any], Any]  # a product that is 0 if its first factor is, even times NaN

    def tangents(
        self, scan: Scan, primals: tuple[Any, ...], dx: Any, da: Any, dinit: Any
    ) -> tuple[Any, Any]:
        """The tangents of the result and of the totals. `dx` is not None."""
        segments = primals[3]
        if scan.op == SUM:
            return self.scan(scan, dx, None, dinit, segments)
        linear = self._linearise(scan, primals)
        wide = linear.scan.dtype
        terms = linear.x(self.cast(dx, wide))
        if da is not None:
            terms = terms + self._times_before(linear, primals, self.cast(da, wide))
        dinit = None if dinit is None else linear.init(self.cast(dinit, wide))
        dy, dtotal = self.scan(linear.scan, terms, linear.carry, dinit, segments)
        return self.cast(linear.result(dy), scan.dtype), linear.total(
            dtotal
        ) if scan.total else None

    def gradients(
        self, scan: Scan, primals: tuple[Any, ...], g: Any, gtotal: Any, of_a: bool, of_init: bool
    ) -> tuple[Any, Any, Any]:
        """The gradients of x, a and init, not yet summed over the axes that broadcast."""
        segments = primals[3]
        if scan.op == SUM:
            gx, ginit = self.transpose(scan, None, segments, g, gtotal, of_init)
            return gx, None, ginit
        linear = self._linearise(scan, primals)
        g = linear.result(self.cast(g, linear.scan.dtype))
        gtotal = None if gtotal is None else linear.total(gtotal)
        gterms, ginit = self.transpose(linear.scan, linear.carry, segments, g, gtotal, of_init)
        ga = self._times_before(linear, primals, gterms) if of_a else None
        return linear.x(gterms), ga, linear.init(ginit) if of_init else None

    def transpose(
        self, scan: Scan, a: Any, segments: Any, g: Any, gtotal: Any, of_init: bool
    ) -> tuple[Any, Any]:
        """The gradients of x and init in a sum or a recurrence, which is linear in them."""
        back = scan._replace(reverse=not scan.reverse, offsets=False, total=of_init)
        if scan.op != SUM and not scan.exclusive:
            # What h[t] passes to h[t - 1] is a[t] times its own gradient.
            back = back._replace(exclusive=True, dtype=scan.total_dtype())
            a, g = self.cast(a, back.dtype), self.cast(g, back.dtype)
            terms = a * g if scan.op == RECURRENCE else self.times(a, g)
            passed, ginit = self.scan(back, terms, a, gtotal, segments)
            return g + passed, ginit
        gx, ginit = self.scan(back, g, a, gtotal, segments)
        if scan.offsets:
            gx = gx[(slice(None),) * scan.axis + (slice(-1) if scan.reverse else slice(1, None),)]
        return gx, ginit

    def _before(self, scan: Scan, x: Any, a: Any, init: Any, segments: Any) -> Any:
        """Each h[t - 1]."""
        return self.scan(scan._replace(exclusive=True, total=False), x, a, init, segments)[0]

    def _times_before(self, linear: _Linear, primals: tuple[Any, ...], array: Any) -> Any:
        """`array[t] * h[t - 1]` for a recurrence, but 0 where that ignores its factor."""
        x, _, init, segments = primals
        scan = linear.scan
        product = array * self._before(scan, x, linear.carry, init, segments)
        if init is not None:
            return product
        line = self.zeros(resized((1,) * x.ndim, scan.axis, x.shape[scan.axis]), product)
        heads = self._before(scan._replace(op=MAX), self.constant(line), None, None, segments) < 0
        return self.xp.where(heads, 0, product)

    def _linearise(self, scan: Scan, primals: tuple[Any, ...]) -> _Linear:
        x, a, init, segments = primals
        wide = scan._replace(dtype=scan.total_dtype())
        if scan.op in (RECURRENCE, RESET_RECURRENCE):
            return _Linear(wide, self.cast(a, wide.dtype))
        # A carry of 0 must stop a tangent or a gradient even if that has overflowed.
        linear = wide._replace(op=RESET_RECURRENCE)
        x = self.cast(self.cast(x, scan.dtype), wide.dtype)
        init = None if init is None else self.cast(init, wide.dtype)
        if scan.op == LOGADDEXP:
            return self._weighted_mean(linear, x, init, segments)
        if scan.op == PRODUCT:
            before = self._before(wide, x, None, init, segments)
            return _Linear(linear, x, lambda array: self.times(before, array))
        x, init = self.constant(x), None if init is None else self.constant(init)
        before = self._before(wide, x, None, init, segments)
        taken = (x <= before if scan.op == MIN else x >= before) | self.xp.isnan(x)
        carry = self.cast(~taken, wide.dtype)
        return _Linear(linear, carry, lambda array: self.xp.where(taken, array, 0))

    def _weighted_mean(self, linear: Scan, x: Any, init: Any, segments: Any) -> _Linear:
        """The tangent of `logcumsumexp` is the mean of the dx so far, with the weights exp(x).

        They are taken relative to the whole part of the running maximum. Most carries are then
        exactly 1, where those of the plain rule, such as 1 - 1 / t, would each add a rounding.
        """
        xp = self.xp

        def relative(value: Any, shift: Any) -> Any:
            return xp.exp(xp.where((value == shift) & xp.isinf(shift), 0, value - shift))

        def dividing_by(sums: Any) -> _Scaling:
            return lambda array: array / xp.where(sums == 0, 1, sums)

        whole = xp.floor(self.constant(x))
        whole_init = None if init is None else xp.floor(self.constant(init))
        before = self._before(linear._replace(op=MAX), whole, None, whole_init, segments)
        shift = xp.maximum(before, whole)
        carry, weights = relative(before, shift), relative(x, shift)
        first = None if init is None else relative(init, whole_init)
        sums, totals = self.scan(linear, weights, carry, first, segments)
        return _Linear(
            linear,
            carry,
            lambda array: weights * array,
            lambda array: first * array,
            dividing_by(sums),
            dividing_by(totals),
        )

"""The derivatives of every scan, as further scans, for PyTorch and JAX alike.

With h[t] = op(h[t - 1], x[t]), the tangents follow a linear recurrence:

    dh[t] = carry[t] * dh[t - 1] + gain[t] * dx[t]

Its coefficients divide by no input, so zeros in a product are no special case. Gradients come from
its transpose, which is a recurrence in the other direction. Both are formed in at least float32.
The commonest gradients have a kernel that does all of that in one pass.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._kind import Kind
from ._scan import LOGADDEXP, MAX, MIN, PRODUCT, RECURRENCE, RESET, SUM, Arrays, Results, Scan

# The operators that have a fused backward pass, in the order of those passes' own.
_FUSED = RECURRENCE, PRODUCT, LOGADDEXP

_Scaling = Callable[[Any], Any]  # linear and elementwise, and so its own transpose


def _unscaled(array: Any) -> Any:
    return array


def _resetting(scan: Scan) -> Scan:
    """A recurrence in which a factor of 0 stops a real state even if that has overflowed."""
    return scan._replace(op=RECURRENCE if "complex" in scan.dtype else RESET)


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

    kind: Kind
    run: Callable[[Scan, Arrays], Results]
    constant: Callable[[Any], Any]  # the same values, without derivatives
    times: Callable[[Any, Any], Any]  # a product that is 0 if its first factor is, even times NaN
    conjugates: bool  # whether gradients take the conjugates of derivatives

    def needed(self, scan: Scan, arrays: Arrays, result: Any) -> Arrays:
        """The `primals` of the other rules: what they read of a scan's inputs and its result."""
        if scan.op == SUM:
            return arrays._replace(x=None, init=None)
        x = None if scan.op >= RECURRENCE else arrays.x
        unread = scan.op in (MIN, MAX) or scan.op == LOGADDEXP and scan.dtype != scan.total_dtype()
        return arrays._replace(x=x, saved=None if unread else result)

    def tangents(self, scan: Scan, primals: Arrays, dx: Any, da: Any, dinit: Any) -> Results:
        """The tangents of the result and of the totals. `dx` is not None."""
        if scan.op == SUM:
            return self.run(scan, primals._replace(x=dx, init=dinit))
        linear, cast = self._linearise(scan, primals), self.kind.cast
        wide = linear.scan.dtype
        terms = linear.x(cast(dx, wide))
        if da is not None:
            terms = terms + self.times(self._shifted(linear.scan, primals), cast(da, wide))
        dinit = None if dinit is None else linear.init(cast(dinit, wide))
        dy, _, dtotal = self._scan(linear.scan, primals, terms, linear.carry, dinit)
        dtotal = linear.total(dtotal) if scan.total else None
        return cast(linear.result(dy), scan.dtype), None, dtotal

    def gradients(
        self, scan: Scan, primals: Arrays, g: Any, gtotal: Any, of_a: bool, of_init: bool
    ) -> Results:
        """The gradients of x, a and init, not yet summed over the axes that broadcast."""
        fuses = scan.op in _FUSED and not scan.exclusive and gtotal is None and primals.keys is None
        if not fuses:
            return self._in_steps(scan, primals, g, gtotal, of_a, of_init)
        op, reverse = RESET + 1 + _FUSED.index(scan.op), not scan.reverse
        back = scan._replace(op=op, reverse=reverse, total=of_init, conjugates=self.conjugates)
        if scan.op == RECURRENCE:
            return self.run(back, primals._replace(x=g, saved=primals.saved if of_a else None))
        x, y = self.kind.cast(primals.x, scan.dtype), primals.saved
        if y is None:  # the rounding of a logarithm in 16 bits would be an error in an exponent
            wide = scan._replace(dtype=scan.total_dtype(), total=False)
            y = self.run(wide, primals._replace(x=x))[0]
        return self.run(back, primals._replace(x=g, a=x, saved=y))

    def unfused(self, back: Scan, arrays: Arrays) -> Results:
        """The results of a fused backward pass, in steps that have derivatives of their own."""
        op = _FUSED[back.op - RESET - 1]
        scan = back._replace(op=op, reverse=not back.reverse, total=False)
        a_dtype, cast = back.a_gradient_dtype(arrays), self.kind.cast
        primals = arrays._replace(x=arrays.a)
        gx, ga, ginit = self._in_steps(scan, primals, arrays.x, None, bool(a_dtype), back.total)
        return cast(gx, scan.dtype), a_dtype and cast(ga, a_dtype), ginit

    def transpose(self, scan: Scan, primals: Arrays, g: Any, gtotal: Any, of_init: bool) -> Results:
        """The gradients of x and init in a sum or a recurrence, which is linear in them."""
        back = scan._replace(reverse=not scan.reverse, offsets=False, total=of_init)
        if scan.op != SUM and not scan.exclusive:
            # What h[t] passes to h[t - 1] is a[t] times its own gradient.
            back = back._replace(exclusive=True, dtype=scan.total_dtype())
            a, g = self.kind.cast(primals.a, back.dtype), self.kind.cast(g, back.dtype)
            terms = a * g if scan.op == RECURRENCE else self.times(a, g)
            passed, _, ginit = self._scan(back, primals, terms, a, gtotal)
            return g + passed, None, ginit
        gx, _, ginit = self._scan(back, primals, g, primals.a, gtotal)
        return scan.without_seed(gx) if scan.offsets else gx, None, ginit

    def _in_steps(
        self, scan: Scan, primals: Arrays, g: Any, gtotal: Any, of_a: bool, of_init: bool
    ) -> Results:
        if scan.op == SUM:
            return self.transpose(scan, primals, g, gtotal, of_init)
        if self.conjugates and "complex" in scan.dtype:
            primals = Arrays(*(None if v is None else v.conj() for v in primals))
        linear = self._linearise(scan, primals)
        g = linear.result(self.kind.cast(g, linear.scan.dtype))
        gtotal = None if gtotal is None else linear.total(gtotal)
        factors = primals._replace(a=linear.carry)
        gterms, _, ginit = self.transpose(linear.scan, factors, g, gtotal, of_init)
        ga = self.times(self._shifted(linear.scan, primals), gterms) if of_a else None
        return linear.x(gterms), ga, linear.init(ginit) if of_init else None

    def _scan(self, scan: Scan, like: Arrays, x: Any, a: Any, init: Any) -> Results:
        return self.run(scan, Arrays(x, a, init, like.segments, like.keys))

    def _before(self, scan: Scan, like: Arrays, x: Any, init: Any, a: Any = None) -> Any:
        """Each h[t - 1]."""
        return self._scan(scan._replace(exclusive=True, total=False), like, x, a, init)[0]

    def _shifted(self, scan: Scan, primals: Arrays) -> Any:
        """The same for a recurrence, from its result. It is 0 where that ignores its factor."""
        h = self.kind.cast(primals.saved, scan.dtype)
        if scan.exclusive:
            return h
        zero = self.kind.asarray(0, h, scan.dtype).reshape((1,) * h.ndim)
        return self._before(_resetting(scan), primals, h, primals.init, zero)

    def _linearise(self, scan: Scan, primals: Arrays) -> _Linear:
        xp, cast = self.kind.xp, self.kind.cast
        wide = scan._replace(dtype=scan.total_dtype(), reproducible=False)
        if scan.op >= RECURRENCE:
            return _Linear(wide, cast(primals.a, wide.dtype))
        linear = _resetting(wide)
        x = cast(cast(primals.x, scan.dtype), wide.dtype)
        init = None if primals.init is None else cast(primals.init, wide.dtype)
        if scan.op == LOGADDEXP:
            return self._weighted_mean(linear, primals, x, init)
        if scan.op == PRODUCT:
            before = self._before(wide, primals, x, init)
            return _Linear(linear, x, lambda array: self.times(before, array))
        x, init = self.constant(x), None if init is None else self.constant(init)
        before = self._before(wide, primals, x, init)
        taken = (x <= before if scan.op == MIN else x >= before) | xp.isnan(x)
        return _Linear(linear, cast(~taken, wide.dtype), lambda array: xp.where(taken, array, 0))

    def _weighted_mean(self, linear: Scan, like: Arrays, x: Any, init: Any) -> _Linear:
        """The tangent of `logcumsumexp` is the mean of the dx so far, with the weights exp(x).

        They are taken relative to the whole part of the running maximum. Most carries are then
        exactly 1, where those of the plain rule, such as 1 - 1 / t, would each add a rounding.
        """
        xp = self.kind.xp

        def relative(value: Any, shift: Any) -> Any:
            return xp.exp(xp.where((value == shift) & xp.isinf(shift), 0, value - shift))

        def dividing_by(sums: Any) -> _Scaling:
            return lambda array: array / xp.where(sums == 0, 1, sums)

        whole = xp.floor(self.constant(x))
        whole_init = None if init is None else xp.floor(self.constant(init))
        before = self._before(linear._replace(op=MAX), like, whole, whole_init)
        shift = xp.maximum(before, whole)
        carry, weights = relative(before, shift), relative(x, shift)
        first = None if init is None else relative(init, whole_init)
        sums, _, totals = self._scan(linear, like, weights, carry, first)
        scalings = (lambda array: weights * array), (lambda array: first * array)
        return _Linear(linear, carry, *scalings, dividing_by(sums), dividing_by(totals))

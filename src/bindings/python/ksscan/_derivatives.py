"""The derivatives of every scan, as further scans, for PyTorch and JAX alike.

With h[t] = op(h[t - 1], x[t]), the tangents follow a linear recurrence:

    dh[t] = carry[t] * dh[t - 1] + gain[t] * dx[t]

Its coefficients need no division, so zeros in a product are no special case. Gradients come from
its transpose, which is a recurrence in the other direction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._scan import LOGADDEXP, MAX, MIN, PRODUCT, RECURRENCE, SUM, Scan, at_least_float32


@dataclass(frozen=True)
class Derivatives:
    """The rules, in terms of one library's differentiable functions. None stands for zeros."""

    xp: Any
    scan: Callable[[Scan, Any, Any, Any, Any], tuple[Any, Any]]  # of x, a, init and segments
    cast: Callable[[Any, str], Any]
    sigmoid: Callable[[Any], Any]

    def tangents(
        self, scan: Scan, primals: tuple[Any, ...], dx: Any, da: Any, dinit: Any
    ) -> tuple[Any, Any]:
        """The tangents of the result and of the totals. `dx` is not None."""
        _, a, _, segments = primals
        if scan.op == SUM:
            return self.scan(scan, dx, None, dinit, segments)
        if scan.op == RECURRENCE:
            terms = dx if da is None else dx + da * self._before(scan, primals)
            return self.scan(scan, terms, a, dinit, segments)
        linear, carry, gain = self._linearise(scan, primals)
        dy, dtotal = self.scan(linear, gain * self.cast(dx, linear.dtype), carry, dinit, segments)
        return self.cast(dy, scan.dtype), self.cast(dtotal, scan.dtype) if scan.total else None

    def gradients(
        self, scan: Scan, primals: tuple[Any, ...], g: Any, gtotal: Any, of_a: bool, of_init: bool
    ) -> tuple[Any, Any, Any]:
        """The gradients of x, a and init, not yet summed over the axes that broadcast."""
        _, a, _, segments = primals
        if scan.op in (SUM, RECURRENCE):
            gx, ginit = self.transpose(scan, a, segments, g, gtotal, of_init)
            return gx, gx * self._before(scan, primals) if of_a else None, ginit
        linear, carry, gain = self._linearise(scan, primals)
        g = self.cast(g, linear.dtype)
        gterms, ginit = self.transpose(linear, carry, segments, g, gtotal, of_init)
        return gain * gterms, None, ginit

    def transpose(
        self, scan: Scan, a: Any, segments: Any, g: Any, gtotal: Any, of_init: bool
    ) -> tuple[Any, Any]:
        """The gradients of x and init in a sum or a recurrence, which is linear in them."""
        back = scan._replace(reverse=not scan.reverse, offsets=False, total=of_init)
        if scan.op == RECURRENCE and not scan.exclusive:
            # What h[t] passes to h[t - 1] is a[t] times its own gradient.
            passed, ginit = self.scan(back._replace(exclusive=True), a * g, a, gtotal, segments)
            return g + passed, ginit
        gx, ginit = self.scan(back, g, a, gtotal, segments)
        if scan.offsets:
            gx = gx[(slice(None),) * scan.axis + (slice(-1) if scan.reverse else slice(1, None),)]
        return gx, ginit

    def _before(self, scan: Scan, primals: tuple[Any, ...]) -> Any:
        """Each h[t - 1]."""
        x, a, init, segments = primals
        if a is not None and init is None:
            # The result ignores the first factor, which may be NaN, but an exclusive scan does not.
            a = self.xp.where(self.xp.isfinite(a), a, 0)
        return self.scan(scan._replace(exclusive=True, total=False), x, a, init, segments)[0]

    def _linearise(self, scan: Scan, primals: tuple[Any, ...]) -> tuple[Scan, Any, Any]:
        """The recurrence of the tangents, with its `carry` and `gain`."""
        if scan.op in (PRODUCT, LOGADDEXP):
            scan = scan._replace(dtype=at_least_float32(scan.dtype))
        x = self.cast(primals[0], scan.dtype)
        before = self._before(scan, (x, *primals[1:]))
        linear = scan._replace(op=RECURRENCE)
        if scan.op in (MIN, MAX):
            taken = (x <= before if scan.op == MIN else x >= before) | self.xp.isnan(x)
            return linear, self.cast(~taken, scan.dtype), self.cast(taken, scan.dtype)
        if scan.op == PRODUCT:
            return linear, x, before
        gap = self.xp.where((x == before) & self.xp.isinf(x), 0, x - before)
        return linear, self.sigmoid(-gap), self.sigmoid(gap)

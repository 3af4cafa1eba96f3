"""Calls whose derivatives and transformations the tests of PyTorch and JAX check."""

import itertools

import ksscan
import numpy as np
import pytest

SEGMENTS = [0, 2, 2, 5]

# For a test that compiles: a sampled run takes two of the functions.
sampled_functions = pytest.mark.parametrize(
    "name",
    [
        name if name in ("cumprod", "recurrence") else pytest.param(name, marks=pytest.mark.slow)
        for name in ksscan.__all__
    ],
)


def function_and_inputs(name, reverse=False, exclusive=False, ends=False, segmented=False, phase=1):
    """A function that scans (2, 5) along axis 1, and returns a tuple. Its inputs are float64, or
    complex128 if `phase` is complex."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 5))
    if name == "cumprod":
        x[0, 1] = x[1, 0] = x[1, 3] = 0
    inputs = [rng.normal(size=(1, 5)), x] if name == "recurrence" else [x]
    inputs = [each * phase ** rng.random(each.shape) for each in inputs]
    options = {"axis": 1, "reverse": reverse}
    if name != "offsets":
        options |= {"exclusive": exclusive, "segments": SEGMENTS if segmented else None}

    def with_ends(*arrays):
        return getattr(ksscan, name)(*arrays[:-1], init=arrays[-1], total=True, **options)

    def without_ends(*arrays):
        return (getattr(ksscan, name)(*arrays, **options),)

    if ends:
        return with_ends, [*inputs, phase * rng.normal(size=(3,) if segmented else (2,))]
    return without_ends, inputs


COMPLEX_FUNCTIONS = ["cumsum", "cumprod", "offsets", "recurrence"]


def all_options(name):
    """Those with finite results: the identities of some operators are infinite."""
    keys = "reverse", "exclusive", "ends", "segmented"
    for flags in itertools.product([False, True], repeat=4):
        options = dict(zip(keys, flags, strict=True))
        infinite = name in ("cummin", "cummax", "logcumsumexp") and not options["ends"]
        if name == "offsets" and (options["exclusive"] or options["segmented"]):
            continue
        if not (infinite and options["exclusive"]):
            yield options


def torch_case(device, name, **options):
    import torch

    function, inputs = function_and_inputs(name, **options)
    return function, [torch.tensor(each, device=device, requires_grad=True) for each in inputs]


def with_bad_first_factors(seed):
    """The a, b and options of a recurrence with a NaN or an infinity in each factor it ignores."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, 3, 24))
    ends = np.array([0, *sorted(rng.integers(1, 24, 6)), 24] if seed % 2 else [0, 24])
    reverse = seed % 4 >= 2
    a[:, ends[1:] - 1 if reverse else ends[:-1]] = [[np.nan], [np.inf], [-np.inf]]
    options = {"axis": 1, "reverse": reverse, "exclusive": bool(rng.integers(2)), "total": True}
    return a, b, options | {"segments": ends if seed % 2 else None}

"""Containers that mean more than their elements are refused, with the call that works."""

import ksscan
import numpy as np
import pytest


def test_a_plain_series_is_an_array(library):
    pandas = pytest.importorskip("pandas")
    series = pandas.Series([1, 2, 3], index=[7, 5, 3])
    assert ksscan.cumsum(series).tolist() == [1, 3, 6]
    assert ksscan.recurrence(series, series).tolist() == [1, 4, 15]
    x = library.give(np.ones(3))
    assert library.take(ksscan.recurrence(series, x)).tolist() == [1, 3, 10]
    sums = ksscan.cumsum(x, segments=pandas.Index([0, 1, 2, 3]), init=series)
    assert library.take(sums).tolist() == [2, 3, 4]


def test_series_are_not_matched_by_position():
    pandas = pytest.importorskip("pandas")
    a = pandas.Series([1.0, 2, 3])
    with pytest.raises(ValueError, match=r"different indexes. Pass \*a.align\(b\)"):
        ksscan.recurrence(a, a[::-1])
    assert ksscan.recurrence(*a.align(a[::-1])).tolist() == [1, 4, 15]


class Quantity(np.ndarray):
    def __array_ufunc__(self, *given, **options):
        return NotImplemented


def masked():
    return np.ma.array([1, 2], mask=[False, True])


REFUSED = {
    "frame": ("pandas", lambda m: m.DataFrame({"u": [1, 2], "v": [3, 4]}), "to_numpy"),
    "nullable": ("pandas", lambda m: m.Series([2**53 + 1, None], dtype="Int64"), "na_value"),
    "categories": ("pandas", lambda m: m.Series([1, 2], dtype="category"), "to_numpy"),
    "dask": ("dask.array", lambda m: m.from_array(masked(), asarray=False), "filled"),
    "xarray": ("xarray", lambda m: m.DataArray([1, 2], dims="time"), "apply_ufunc"),
    "masked": ("numpy", lambda _: masked(), "filled"),
    "masked in a list": ("numpy", lambda _: [1] * 70 + [np.ma.masked], "filled"),
    "masked rows": ("numpy", lambda _: [masked(), masked()], "filled"),
    "units": ("numpy", lambda _: np.ones(2).view(Quantity), "Convert it first"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_is_refused_in_each_place(library, case):
    module, make, advice = REFUSED[case]
    container, x = make(pytest.importorskip(module)), library.give(np.ones((2, 2)))
    for name, call in [
        ("x", lambda: ksscan.cumsum(container)),
        ("a", lambda: ksscan.recurrence(container, x, 0)),
        ("b", lambda: ksscan.recurrence(x, container, 0)),
        ("init", lambda: ksscan.cumsum(x, 0, init=container)),
        ("segments", lambda: ksscan.cumsum(x, 0, segments=container)),
    ]:
        with pytest.raises(TypeError, match=f": {name} (is|holds) a .*{advice}"):
            call()


def test_apply_ufunc_matches_dimensions_by_name():
    xarray = pytest.importorskip("xarray")
    b = xarray.DataArray([[1.0, 2], [3, 4]], dims=("time", "place"))
    dimensions = {"input_core_dims": [["time"]] * 2, "output_core_dims": [["time"]]}
    h = xarray.apply_ufunc(ksscan.recurrence, b.T, b, kwargs={"axis": -1}, **dimensions)
    assert h.sel(time=1).values.tolist() == [6, 12]

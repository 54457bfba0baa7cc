import numpy as np
import pyarrow as pa
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from roadgraph.network import geometry
from roadgraph.network.geometry import lengths_m, midpoints, polylines, reverse_where, to_wkb

near = st.floats(-0.02, 0.02).map(lambda value: round(value, 7))
some_lines = st.builds(
    lambda lines, lon, lat: [shapely.LineString(np.add(points, (lon, lat))) for points in lines],
    st.lists(st.lists(st.tuples(near, near), min_size=2, max_size=6), min_size=1, max_size=8),
    st.integers(-170, 170),
    st.integers(-75, 75),
)


def column(lines):
    return pa.array([line.wkb for line in lines])


@given(some_lines)
def test_decoding_and_encoding_agree_with_shapely_across_slices_and_batches(lines):
    wkb = pa.chunked_array([column([lines[0], *lines])[1:], column(lines)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(geometry, "BATCH_ROWS", 3)
        decoded = polylines(wkb)
        assert np.array_equal(np.column_stack(decoded[1:]), shapely.get_coordinates(lines * 2))
        assert to_wkb(decoded).equals(wkb)
        flipped = reverse_where(wkb, np.arange(len(wkb)) >= len(lines))
    assert flipped.to_pylist() == [line.wkb for line in [*lines, *shapely.reverse(lines)]]


@given(some_lines)
def test_lengths_are_geodesic(lines):
    expected = [Geod(ellps="WGS84").geometry_length(line) for line in lines]
    assert lengths_m(polylines(column(lines))) == pytest.approx(expected, rel=1e-5, abs=1e-6)


def test_a_midpoint_is_halfway_along_the_line_even_over_the_date_line():
    lines = [shapely.LineString([(0, 0), (0.001, 0), (0.004, 0)]), shapely.LineString([(179.999, 0), (-179.997, 0)])]
    assert midpoints(column(lines))[0] == pytest.approx([0.002, -179.999], abs=1e-9)


def test_what_is_no_plain_line_has_no_points():
    plain = shapely.LineString([(0, 0), (1, 1)]).wkb
    cells = [None, b"", plain[:-1], plain[:5] + b"\xff" * 4 + plain[9:], shapely.Point(0, 0).wkb, plain]
    assert np.diff(polylines(pa.array(cells)).offsets).tolist() == [0, 0, 0, 0, 0, 2]

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.errors import InputError
from tests.readers.network.samples import POINTS, by_id, ends, line, read, reasons, turns, write_csv

PLAIN = "link_id,from_node,to_node,geometry"
ARC = line("a", (10.0005, 50.0004), "b")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "streets.csv"


def test_ids_come_back_as_written(file):
    ids = ["9007199254740993", "9007199254740992", "-5", "007", "7", " 7", "a b", "7.0"]
    streets = read(write_csv(file, PLAIN, *[(name, name, "z", line("a", "b")) for name in ids]))
    assert [(row["segment_id"], row["link_id"], row["from_node"]) for row in by_id(streets).values()] == [
        (name, name, name) for name in ids
    ]


def test_stored_integer_ids_beyond_doubles_stay_distinct(tmp_path):
    table = {"u": [2**53, 2**53 + 1], "v": [-1, -1], "geometry": [line("a", "b").wkb, line("c", "b").wkb]}
    pq.write_table(pa.table(table), tmp_path / "streets.parquet")
    assert list(by_id(read(tmp_path / "streets.parquet"))) == ["9007199254740992>-1", "9007199254740993>-1"]


def test_parallel_roads_loops_zero_lengths_and_islands_keep_their_rows(file):
    rows = [("a", "b", line("a", "b")), ("a", "b", ARC), ("b", "b", line("b", "c", "d", "b"))]
    rows += [("b", "b2", line("b", "b")), ("x", "y", line((11, 51), (11, 51.001)))]
    streets = read(write_csv(file, "u,v,wkt", *rows))
    assert ends(streets) == [row[:2] for row in rows]
    assert by_id(streets)["b>b2"]["length_m"] == 0
    assert not any("x>y" in turn for turn in turns(streets))


def test_a_two_way_row_gives_two_segments_in_driving_order(file):
    rows = [("1", "a", "b", ARC, "no"), ("2", "b", "c", line("b", "c"), "-1"), ("3", "b", "d", line("b", "d"), "Yes")]
    found = by_id(read(write_csv(file, f"{PLAIN},oneway", *rows)))
    assert {name: (row["link_id"], row["from_node"], row["geometry"]) for name, row in found.items()} == {
        "1": ("1", "a", ARC),
        "1:r": ("1", "b", ARC.reverse()),
        "2": ("2", "c", line("c", "b")),
        "3": ("3", "b", line("b", "d")),
    }


@pytest.mark.parametrize("second_id", ["1", "2"])
@pytest.mark.parametrize("drawn", [ARC.reverse(), ARC])
def test_a_street_listed_in_both_directions_gives_two_segments(file, second_id, drawn):
    rows = [("1", "a", "b", ARC, False), (second_id, "b", "a", drawn, False), ("3", "b", "c", line("b", "c"), True)]
    streets = read(write_csv(file, f"{PLAIN},oneway", *rows))
    assert ends(streets) == [("a", "b"), ("b", "a"), ("b", "c")]
    assert [row["geometry"] for row in by_id(streets).values()][:2] == [ARC, ARC.reverse()]


def test_parallel_two_way_roads_and_a_two_way_loop_are_not_taken_for_twins(file):
    mirrored, loop = line("b", (10.0005, 49.9996), "a"), line("b", "c", "d", "b")
    rows = [("a", "b", ARC, 0), ("b", "a", mirrored, 0), ("b", "b", loop, 0)]
    assert len(read(write_csv(file, "u,v,geometry,oneway", *rows)).segments) == 6
    assert len(read(write_csv(file, "u,v,geometry,oneway", *rows, ("b", "b", loop.reverse(), 0))).segments) == 6


@pytest.mark.parametrize(
    ("column", "codes", "settings"),
    [
        ("oneway", ["F", "T", "B"], {}),
        ("ONE_WAY", ["FT", "TF", ""], {}),
        ("oneway", ["1.0", "-1.0", "0.0"], {}),
        ("oneway", ["2", "3", "1"], {"oneway_values": {"2": "forward", "3": "backward", "1": "both"}}),
        ("cost,reverse_cost", ['1","-1', '-1","1', '1","1'], {}),
    ],
)
def test_ordinary_direction_codes_are_understood(file, column, codes, settings):
    rows = [("b", node, line("b", node), code) for node, code in zip("acd", codes, strict=True)]
    streets = read(write_csv(file, f"source,target,geom,{column}", *rows), **settings)
    assert ends(streets) == [("b", "a"), ("b", "d"), ("c", "b"), ("d", "b")]


def test_a_generated_id_never_takes_a_users_own(file):
    rows = [("1", "a", "b", ARC, 0), ("1:r", "b", "c", line("b", "c"), 1)]
    found = by_id(read(write_csv(file, f"{PLAIN},oneway", *rows)))
    assert (len(found), found["1:r"]["to_node"]) == (3, "c")


@given(
    st.lists(st.tuples(st.sampled_from("12"), *[st.sampled_from("abd")] * 3, st.booleans()), min_size=1), st.randoms()
)
def test_segment_ids_ignore_row_order(tmp_path_factory, links, random):
    file = tmp_path_factory.mktemp("order") / "streets.csv"
    rows = [(name, u, v, line(u, via, v), oneway) for name, u, via, v, oneway in links]
    for header, first in ((f"{PLAIN},oneway", 0), ("u,v,geometry,oneway", 1)):
        one, other = (
            by_id(read(write_csv(file, header, *[row[first:] for row in order]), max_rejected=1))
            for order in (rows, random.sample(rows, len(rows)))
        )
        assert one == other


def test_unusable_rows_are_listed_with_file_row_and_reason(file):
    good = ("1", "a", "b", ARC, 1)
    rows = [good, ("2", "", "b", ARC, 1), ("3", "a", "b", "LINESTRING (1", 1), ("4", "a", "b", "POINT (1 1)", 1)]
    rows += [("5", "a", "b", "", 1), ("6", "a", "b", line("a", (10, 95)), 1), ("7", "a", "b", ARC, "maybe"), good]
    streets = read(write_csv(file, f"{PLAIN},oneway", *rows), max_rejected=1)
    assert list(by_id(streets)) == ["1"]
    assert set(streets.rejects["file"].to_pylist()) == {str(file)}
    words = ["from_node", "not valid", "not one unbroken line", "empty", "off the globe", "oneway_values", "repeats"]
    assert [word in reasons(streets)[row] for row, word in enumerate(words, 3)] == [True] * 7
    with pytest.raises(InputError, match="7 of 8 rows cannot be used"):
        read(file)


@pytest.mark.parametrize(
    "spell",
    [
        lambda shape: shape.wkb_hex,
        lambda shape: shapely.to_wkb(shapely.set_srid(shape, 4326), hex=True, byte_order=0, include_srid=True),
        lambda shape: f"SRID=4326;{shape.wkt.lower()}",
        lambda shape: shapely.force_3d(shape, 12).wkt,
        lambda shape: shapely.MultiLineString([shape.coords[:2], shape.coords[1:]]).wkt,
        lambda shape: shapely.to_geojson(shape).replace('"', '""'),
    ],
)
def test_every_spelling_of_a_line_gives_that_line(file, spell):
    assert by_id(read(write_csv(file, PLAIN, ("1", "a", "b", spell(ARC)))))["1"]["geometry"] == ARC


def test_a_node_table_gives_straight_lines_and_the_files_lengths_stand(tmp_path):
    write_csv(tmp_path / "nodes.csv", "id,Latitude,lng", *[(name, lat, lon) for name, (lon, lat) in POINTS.items()])
    rows = [("a", "b", 0.072, 0), ("b", "a", 0.09, 0), ("b", "c", 0.072, 1), ("b", "gone", 1, 1)]
    edges = write_csv(tmp_path / "edges.csv", "u,v,length,oneway", *rows)
    for streets in (read(edges, max_rejected=0.5), read(tmp_path, max_rejected=0.5)):
        assert sorted(streets.segments["length_m"].to_pylist()) == pytest.approx([72, 72, 72, 90, 90])
        assert by_id(streets)["b>c"]["geometry"] == line("b", "c")
        assert "not in the node table" in reasons(streets)[5]


def test_a_node_in_two_places_is_refused(tmp_path, file):
    nodes = write_csv(tmp_path / "n.csv", "N,shape", ("a", "POINT (1 1)"), ("b", "POINT (1 2)"), ("a", "POINT (2 2)"))
    with pytest.raises(InputError, match="node 'a' is listed in two places"):
        read(write_csv(file, "u,v", ("a", "b")), nodes_path=str(nodes))


def test_end_coordinates_in_columns_give_straight_lines(file):
    streets = read(write_csv(file, "u,v,x1,y1,x2,y2", ("a", "b", *POINTS["a"], *POINTS["b"])))
    assert by_id(streets)["a>b"]["geometry"] == line("a", "b")


def test_a_table_with_no_geometry_says_what_to_name(file):
    with pytest.raises(InputError, match=r"no column 'geometry'. Its columns are 'u', 'v', 'path'.*nodes_path"):
        read(write_csv(file, "u,v,path", ("a", "b", ARC)))
    assert ends(read(file, columns={"geometry": "path"})) == [("a", "b")]


@pytest.mark.parametrize(
    ("column", "value", "settings", "expected"),
    [
        ("speed_mph", 25, {}, 40.2336),
        ("free_speed", 25, {"units": {"speed_kph": "mph"}}, 40.2336),
        ("maxspeed", "['30', '50']", {}, 40),
        ("speed_kph", 0, {}, 60),
    ],
)
def test_speeds_are_converted_or_taken_from_the_class(file, column, value, settings, expected):
    streets = read(write_csv(file, f"{PLAIN},highway,{column}", (1, "a", "b", ARC, "primary", value)), **settings)
    assert by_id(streets)["1"]["speed_kph"] == pytest.approx(expected)


def test_long_links_are_cut_into_equal_pieces_with_no_new_turn(file):
    long = line("a", (10.0003, 50), "c")
    write_csv(file, f"{PLAIN},oneway", ("1", "a", "c", long, 0), ("2", "c", "z", line("c", (10.0025, 50)), 1))
    streets = read(file, split_m=50)
    pieces = [by_id(streets)[f"1/{number}"] for number in (1, 2, 3)]
    assert [piece["length_m"] for piece in pieces] == pytest.approx([by_id(read(file))["1"]["length_m"] / 3] * 3)
    assert [piece["geometry"].length for piece in pieces] == pytest.approx([long.length / 3] * 3)
    assert {piece["link_id"] for piece in pieces} == {"1"}
    ring = ["1/1", "1/2", "1/3", "1:r/1", "1:r/2", "1:r/3"]
    assert turns(streets) == {*zip(ring, [*ring[1:], ring[0]], strict=True), ("1/3", "2")}
    assert ends(read(file, split_m=1000)) == ends(read(file))

import pandas as pd
import pytest

from roadgraph.config.removal import RemovalSettings
from roadgraph.config.sources import Source
from roadgraph.errors import InputError
from roadgraph.readers.snapshots import read_nodes, read_snapshots
from roadgraph.removal.edge_list import EdgeList


def read(tmp_path, periods, header="period", timezone="America/Sao_Paulo", **source):
    (tmp_path / "edges.csv").write_text(f"{header},source,target\n" + "".join(f"{p},007,7\n" for p in periods))
    return read_snapshots(Source(path=str(tmp_path / "edges.csv"), **source), timezone)


def timeline(*arguments, **options):
    loaded = read(*arguments, **options)
    assert not len(loaded.rejects)
    return EdgeList(loaded.table, RemovalSettings()).timeline


@pytest.mark.parametrize(
    ("header", "periods", "season"),
    [
        ("period", "2016-11 | 2016-12 | 2017-01 | 2017-03", 12),
        ("period", "2016/11 | 2016/12 | 2017/1 | 2017/3", 12),
        ("period", "201611 | 201612 | 201701 | 201703", 12),
        ("period", "2016.11 | 2016.12 | 2017.01 | 2017.03", 12),
        ("period", "11.2016 | 12.2016 | 01.2017 | 03.2017", 12),
        ("period", "2016M11 | 2016M12 | 2017M01 | 2017M03", 12),
        ("period", "Nov 2016 | Dez 2016 | January 2017 | março 2017", 12),
        ("period", "Nov-99 | Dec-99 | Jan-00 | Mar-00", 12),
        ("period", "11/1/2016 | 12/1/2016 | 1/1/2017 | 3/1/2017", 12),
        ("period", "01/11/2016 | 01/12/2016 | 01/01/2017 | 01/03/2017", 12),
        ("period", "2016-12-31 | 2017-01-31 | 2017-02-28 | 2017-04-30", 12),
        ("period", "2017-01-01T00:00:00Z | 2017-02-01T00:00:00Z | 2017-03-01T00:00:00Z | 2017-05-01T00:00:00Z", 12),
        ("period", "43831 | 43862 | 43891 | 43952", 12),
        ("Year,Month", "2016,11 | 2016,12 | 2017,1 | 2017,3", 12),
        ("ANO,MÊS", "2016,nov | 2016,dez | 2017,jan | 2017,mar", 12),
        ("period", "2016Q3 | 2016-Q4 | Q1 2017 | 3T2017", 4),
        ("year,quarter", "2016,3 | 2016,4 | 2017,1 | 2017,3", 4),
        ("year,period", "2016,Q3 | 2016,Q4 | 2017,Q1 | 2017,Q3", 4),
        ("period", "2016-H1 | 2016-H2 | 2017-H1 | 2018-H1", 2),
        ("period", "2020-W52 | 2020-W53 | 2021-W01 | 2021-W03", 52),
        ("week", "202052 | 202053 | 202101 | 202103", 52),
        ("period", "2016-01-04 | 2016-01-18 | 2016-02-01 | 2016-02-29", 26),
        ("period", "2016-10-15 | 2016-10-16 | 2016-10-17 | 2016-10-19", 7),
        ("period", "20160228 | 20160229 | 20160301 | 20160303", 7),
        ("year,month,day", "2016,2,28 | 2016,2,29 | 2016,3,1 | 2016,3,3", 7),
        ("period", "2016-01-01 22:00 | 2016-01-01 23:00 | 2016-01-02 00:00 | 2016-01-02 02:00", 24),
        ("year", "2015 | 2016 | 2017 | 2019", 0),
        ("period", "8 | 9 | 10 | 12", 0),
        ("period", "t8 | t9 | t10 | t12", 0),
        ("period", "0 | 5 | 10 | 20", 0),
    ],
)
def test_periods_are_ordered_in_time_with_their_gap_and_season(tmp_path, header, periods, season):
    found = timeline(tmp_path, periods.split(" | ")[::-1], header)
    assert (found.steps, found.season) == ([0, 1, 2, 4], season)


def test_snapshots_taken_about_monthly_follow_each_other(tmp_path):
    assert timeline(tmp_path, ["2020-01-05", "2020-02-03", "2020-03-09", "2020-04-02"]).steps == [0, 1, 2, 3]


def test_two_spellings_of_a_period_are_one(tmp_path):
    assert timeline(tmp_path, ["2020-01", "2020-1", "2020-02"]).labels == ["2020-01", "2020-02"]


@pytest.mark.parametrize(
    ("periods", "cause"),
    [
        (["01/02/2024", "01/03/2024"], "day_first"),
        (["2016.09", "2016.1"], "October"),
        (["spring", "summer"], "'period' is not a date"),
    ],
)
def test_unclear_periods_are_refused_with_the_cause(tmp_path, periods, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, periods)


def test_a_bad_period_or_weight_rejects_its_row_only(tmp_path):
    loaded = read(tmp_path, ["2020-01,1", "2020-13,1", "2020-02,-4", "2020-02,1"], "period,weight", max_rejected=0.5)
    assert loaded.rejects["row"].to_pylist() == [3, 4]
    assert loaded.table["source"].to_pylist() == ["007", "007"]


def test_typed_dates_are_periods(tmp_path):
    rows = pd.DataFrame({"period": pd.date_range("2020-01-01", periods=3, freq="MS"), "source": 1, "target": 2})
    rows.to_parquet(tmp_path / "edges.parquet")
    table = read_snapshots(Source(path=str(tmp_path / "edges.parquet")), "Asia/Tokyo").table
    assert table["day"].to_pylist() == [18262, 18293, 18322]


def test_a_node_at_two_places_is_refused(tmp_path):
    (tmp_path / "nodes.csv").write_text("node_id,lon,lat\na,1,2\na,1,2\nb,1,2\nb,3,4\n")
    with pytest.raises(InputError, match="'b' is listed at several places"):
        read_nodes(Source(path=str(tmp_path / "nodes.csv")), "UTC")

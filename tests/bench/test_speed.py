from bench.speed import Bench, Measured, report
from tests.eval.conftest import FILES


def test_every_figure_is_measured_and_judged_against_its_target(make_repo, tmp_path):
    (tmp_path / "scratch").mkdir()
    ours, _ = Bench(tmp_path / "scratch", make_repo(FILES).path).measure(stock_seconds=0)
    assert 0 < ours["searchable"] < ours["index"]
    assert ours["files"] == len(FILES) and ours["memory"] > 0 and "embed" in ours["stages"]
    stock = ours | {"index": 9 * ours["index"]}
    rows = {row.split(" | ")[0]: row for row in report(Measured("shop", ours, stock)).splitlines()}
    assert rows["| Full index"].endswith("| 9.0 | 8: met |")
    assert rows["| First searchable"].endswith("| 1.0 | 40: MISSED |")

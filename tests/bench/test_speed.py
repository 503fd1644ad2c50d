from bench.speed import Bench, Measured, report
from bench.speed_release import ROOT, size_report
from tests.eval.conftest import FILES


def test_every_figure_is_measured_and_judged_against_its_target(make_repo, tmp_path, monkeypatch):
    monkeypatch.setattr("bench.speed_release._ONE_SHOTS", 1)
    (tmp_path / "scratch").mkdir()
    ours, _, release = Bench(tmp_path / "scratch", make_repo(FILES).path, ROOT).measure(
        stock_seconds=0
    )
    assert 0 < ours["searchable"] < ours["index"]
    assert ours["files"] == len(FILES) and ours["memory"] > 0 and "embed" in ours["stages"]
    stock = ours | {"index": 9 * ours["index"]}
    assert release["lines"] == ours["lines"] > 0 and release["one_shot"] > 0
    assert 0 < release["searchable"] < release["index"]
    times = {"one_shot": 4, "search_p95": 0.5, "index": 0.8, "searchable": 0.8}
    release = {key: factor * ours[key] for key, factor in times.items()}
    text = report(Measured("shop", ours, stock, release))
    rows = {row.split(" | ")[0]: row for row in text.splitlines()}
    assert rows["| Warm p95, over the release's"].endswith("| 2.00 | at most 1.5: MISSED |")
    assert rows["| Repeated one-shot search, times faster"].endswith("| 4.00 | at least 3: met |")
    assert rows["| Full index, over the release's"].endswith("| 1.25 | at most 2: met |")
    assert rows["| First searchable, over the release's"].endswith("| 1.25 | at most 1: MISSED |")
    assert rows["| Full index"].endswith("| 9.0 | 8: met |")
    assert rows["| First searchable"].endswith("| 1.0 | 40: MISSED |")
    stopped = report(Measured("shop", ours, stock | {"done": 0.5, "chunks": 4}, {}))
    assert "| 9.0 | 8: met |" in stopped and "| 1.0 | 40: unknown |" in stopped


def test_growth_with_size_is_judged_for_this_version_only():
    sizes = [{"lines": 10, "search_p95": 0.01}, {"lines": 100, "search_p95": 0.03}]
    *_, ours, release = size_report({"codecite": sizes, "release": sizes}).splitlines()
    assert ours == "| codecite | 10 ms | 30 ms | 3.00 | at most 2: MISSED |"
    assert release == "| release | 10 ms | 30 ms | 3.00 |  |"

import numpy as np
import pytest

from narxis.api.web.examples import ROWS
from narxis.api.web.thinning import thinned
from narxis.core.data.thinning import BUCKETS
from tests.programs import ROOT


@pytest.mark.parametrize("rows", [2 * BUCKETS + 1, 10_007, 300_000])
def test_thinning_keeps_real_samples_in_order_with_every_spike(rows):
    values = np.random.default_rng(rows).normal(size=rows)
    spikes = [1, rows // 3, rows - 2]
    values[spikes] = [50, -50, 60]
    series = thinned(values)
    assert len(series.x) <= 2 * BUCKETS + 2
    assert series.x == sorted({0, *series.x, *spikes, rows - 1})
    assert series.y == values[series.x].tolist()


def test_a_long_gap_breaks_the_line_and_a_missing_sample_hides_no_peak():
    values = np.zeros(100_000)
    values[20_000:30_000] = np.nan
    values[50_000:50_002] = [np.nan, 7]
    shown = dict(zip(*dict(thinned(values)).values(), strict=True))
    assert {value for row, value in shown.items() if 20_000 <= row < 30_000} == {None}
    assert shown[50_001] == 7


def test_a_narrow_window_is_whole_and_one_past_the_end_is_empty():
    values = np.arange(100_000.0)
    assert thinned(values, 70, 73).x == thinned(values, 70, 73).y == [70, 71, 72]
    assert thinned(values, 200_000).x == []


@pytest.fixture(scope="module")
def http(server):
    return server.http


@pytest.fixture(scope="module")
def dataset(http):
    table = (ROOT / "examples/heater.csv").read_bytes()
    return http.post("/v1/datasets", content=table).json()["id"]


def test_the_plotted_run_is_the_one_that_the_result_scores(http, dataset):
    preparation = {"decimate": 2, "test_fraction": 0.3}
    job = {"data": {"dataset": dataset}, "algorithm": {"name": "frols"}, "preparation": preparation}
    job_id = http.post("/v1/jobs", json=job, headers={"Prefer": "wait=60"}).json()["id"]
    [equation] = http.get(f"/v1/jobs/{job_id}/result").json()["equations"]
    for part, scores in equation["metrics"].items():
        fit = http.get(f"/web/jobs/{job_id}/fit", params={"output": "y", "part": part}).json()
        measured, simulated, error = (np.array(series["y"], float) for series in fit.values())
        np.testing.assert_allclose(error, measured - simulated)
        assert np.sqrt(np.nanmean(error**2)) == pytest.approx(scores["free_run"]["rmse"])


def test_an_unknown_column_dataset_or_file_is_refused(http, dataset):
    refusal = http.get(f"/web/datasets/{dataset}/signals?column=z")
    assert (refusal.status_code, refusal.json()["field"]) == (422, "column")
    assert http.get("/web/datasets/unknown/signals?column=y").status_code == 404
    assert http.get("/web/static/%2e%2e/files.py").status_code == 404


def test_the_page_allows_no_inline_script_and_no_other_origin(http):
    policy = http.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "script-src 'self';" in policy
    assert "unsafe" not in policy
    assert "http" not in policy


def test_the_csv_holds_the_time_and_the_data_only_when_asked(http):
    model = http.post("/v1/models", json={"equations": ["y(k) = 2*`=u`(k-1)"]}).json()["id"]
    dataset = http.post("/v1/datasets", content="time,=u,y\n10,1,5\n12,3,NA\n14,4,7\n").json()["id"]

    def table(**options):
        body = {"data": {"dataset": dataset}, **options}
        reply = http.post(f"/v1/models/{model}/predict", json=body, headers={"Accept": "text/csv"})
        return reply.text.splitlines()

    assert table() == ["row,y", "0,", "1,2.0", "2,6.0"]
    assert table(with_data=True) == [
        "row,time,y,y measured,'=u",
        "0,10.0,,5.0,1.0",
        "1,12.0,2.0,,3.0",
        "2,14.0,6.0,7.0,4.0",
    ]


def test_every_example_is_read_with_no_option(http):
    for name in (name for example in http.get("/web/examples").json() for name in example["files"]):
        dataset = http.post("/v1/datasets", content=http.get(f"/web/examples/{name}").content)
        assert dataset.json()["rows"] == ROWS
    assert http.get("/web/examples/other.csv").status_code == 404


def test_a_request_is_given_back_without_its_samples(http):
    columns = {"y": np.random.default_rng(0).normal(size=50).tolist()}
    job = {"data": {"columns": columns, "start": 2}, "algorithm": {"name": "frols"}}
    job_id = http.post("/v1/jobs", json=job).json()["id"]
    request = http.get(f"/web/jobs/{job_id}/request").json()
    assert request == job | {"data": [{"start": 2}], "test_data": []}

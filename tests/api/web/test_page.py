import re
import runpy

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.web.driving import (
    HEATER,
    U,
    Y,
    button,
    card,
    choose_file,
    choose_files,
    csv_of,
    download,
    downloaded_table,
    drop,
    field,
    finished_job,
    plotted,
    run,
    store,
)

KEY = "a-key-for-this-test-only"


def test_a_dropped_file_becomes_a_judged_model_and_code_that_runs(page, server):
    page.goto(server.url)
    drop(page, {"heater.csv": HEATER})
    expect(card(page, "Columns")).to_contain_text("comma-separated")
    assert plotted(card(page, "Signals")) == [Y.tolist(), U.tolist()]
    expect(card(page, "Data check").locator(".notice:not(.bad)").first).to_be_visible()
    expect(field(page, "algorithm")).to_have_value("auto")
    run(page)

    expect(card(page, "Equation")).to_contain_text("u(k−2)2")
    expect(card(page, "Equation")).to_contain_text("Good.")
    for title in ("Information criteria", "Runners-up", "Static curve", "Frequency response"):
        assert plotted(card(page, title))[0]
    expect(card(page, "Residual tests").locator(".js-plotly-plot")).to_have_count(5)
    expect(card(page, "Terms").locator(".bar")).to_have_count(4)
    simulated = np.array(plotted(card(page, "Measured against simulated"))[1], float)

    for label, suffix in [("JSON", ".json"), ("C", ".c"), ("MATLAB", ".m"), ("LaTeX", ".tex")]:
        assert download(page, label).suggested_filename.endswith(suffix)
    simulate = runpy.run_path(download(page, "Python").path())["simulate"]
    exported = simulate({"u": U.tolist()}, {"y": Y[:2].tolist()})["y"]
    np.testing.assert_allclose(exported[2:], simulated[2:], atol=1e-9)

    field(page, "prefix").fill("rig")
    field(page, "precision").select_option("single")
    header = download(page, "C header")
    assert header.suggested_filename == "rig_model.h"
    assert "float" in header.path().read_text()

    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(
        """() => [...document.querySelectorAll("html, .scroll")]
            .every(box => box.scrollWidth <= box.clientWidth)"""
    )
    expect(page.locator(".main-svg").first).to_have_css("background-color", "rgb(24, 28, 37)")

    page.locator(".runner-up summary").first.click()
    expect(page.locator(".runner-up[open] .notice")).to_be_visible()
    page.get_by_role("link", name="Plot, predict and export").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Runner-up")
    other = np.array(plotted(card(page, "Measured against simulated"))[1], float)
    assert not np.allclose(other[20:], simulated[20:])
    assert download(page, "C").suggested_filename.startswith("runner_up_")


def test_separate_files_are_joined_and_their_model_runs_on_other_columns(page, server):
    u, y = zip(*(line.split(",") for line in HEATER.splitlines()[1:]), strict=True)
    page.goto(server.url)
    choose_files(page, {"y_rig.csv": "\n".join(y), "x_rig.csv": "\n".join(u[1:])})
    button(page, "Continue").click()
    expect(page.get_by_role("alert")).to_contain_text("same number of rows")
    choose_files(page, {"y_rig.csv": "\n".join(y), "x_rig.csv": "\n".join(u)})
    expect(page.get_by_role("alert")).to_have_count(0)
    button(page, "Continue").click()
    run(page, "floating")
    expect(card(page, "Equation")).to_contain_text("x_rig(k−2)2")
    stored = [item["filename"] for item in server.http.get("/v1/datasets").json()["items"]]
    assert stored[0] == "y_rig.csv + x_rig.csv"
    assert stored.count("y_rig.csv") == 1, "only the pair that could not be joined is left"
    trained = plotted(card(page, "Measured against simulated"))[1]

    predict = card(page, "Predict")
    expect(button(predict, "Upload a file")).to_be_visible()
    choose_file(page, HEATER, "new.csv")
    button(predict, "Predict").click()
    expect(predict.get_by_role("alert")).to_contain_text("Choose the column")
    predict.get_by_label("Column for y_rig").select_option("y")
    predict.get_by_label("Column for x_rig").select_option("u")
    button(predict, "Predict").click()
    simulated = np.array(plotted(predict)[1], float)
    np.testing.assert_allclose(simulated[2:], trained[2:])
    table = downloaded_table(page)
    np.testing.assert_allclose([*table.values()], [range(len(U)), simulated, Y, U])

    predict.get_by_label("Steps ahead").fill("1")
    expect(button(predict, "Download CSV")).to_have_count(0)
    button(predict, "Predict").click()
    ahead = np.array(plotted(predict)[1], float)
    assert np.nanstd(ahead - Y) < np.nanstd(simulated - Y)
    np.testing.assert_allclose(downloaded_table(page)["y_rig"], ahead)


def test_a_validation_record_is_not_guessed_to_be_an_input_and_roles_outlive_a_reload(page, server):
    rows = [f"{line},{line}" for line in HEATER.splitlines()[1:]]
    page.goto(server.url)
    choose_file(page, "\n".join(["uEst,yEst,uVal,yVal", *rows]))
    roles = card(page, "Columns").locator("[aria-pressed=true]")
    expect(roles).to_have_text(["Input", "Output", "Unused", "Unused"])
    button(page.get_by_role("group", name="Role of uVal"), "Input").click()
    page.reload()
    expect(roles).to_have_text(["Input", "Output", "Input", "Unused"])


def test_files_dropped_together_are_experiments_and_test_data_with_matched_columns(page, server):
    page.goto(server.url)
    first, second = (csv_of(u=U[rows], y=Y[rows]) for rows in (slice(400), slice(400, 700)))
    drop(page, {"a.csv": first, "b.csv": second, "c.csv": csv_of(volts=U[700:], rise=Y[700:])})
    expect(page.get_by_label("Purpose of b.csv")).to_have_value("data")
    page.get_by_label("Purpose of c.csv").select_option("test_data")
    button(page, "Continue").click()
    run(page, "frols")
    expect(page.get_by_role("alert")).to_contain_text("choose the column of c.csv")
    test = page.get_by_role("group", name="c.csv")
    test.get_by_label("Column for y").select_option("rise")
    test.get_by_label("Column for u").select_option("volts")
    page.get_by_text("Rows", exact=True).click()
    field(page, "data.0.step").fill("2")
    run(page)

    said = r"2 experiments: a\.csv.*b\.csv.*Tested on c\.csv.*rise as y, volts as u, one row in 2"
    expect(page.locator(".sources")).to_have_text(re.compile(said))
    fit = card(page, "Measured against simulated")
    assert plotted(fit)[0] == Y[700::2].tolist()
    button(fit, "Training data").click()
    assert plotted(fit)[0] == Y[:700:2].tolist()

    page.evaluate("sessionStorage.clear()")
    page.get_by_text("Back to the data").click()
    expect(test.get_by_label("Column for y")).to_have_value("rise")
    expect(field(page, "algorithm")).to_have_value("frols")


def test_with_a_key_a_search_is_watched_canceled_and_exported(page, start_server):
    url = start_server(NARXIS_API_KEY=KEY).url
    page.goto(url)
    for key in ("wrong", KEY):
        page.get_by_label("API key").fill(key)
        button(page, "Continue").click()
        expect(page.get_by_text("not accepted")).to_have_count(int(key != KEY))
    choose_file(page, HEATER)
    field(page, "algorithm").select_option("metamss")
    field(page, "algorithm.max_iter").fill("1000000")
    field(page, "algorithm.n_agents").fill("100")
    run(page)

    expect(card(page, "Searching").locator(".point").nth(1)).to_be_attached()
    button(page, "Cancel").click()
    expect(page.get_by_text("This is its best model so far")).to_be_visible()
    assert plotted(card(page, "Convergence"))[0]
    assert "def simulate" in download(page, "Python").path().read_text()

    job = page.url.rpartition("/")[2]
    dataset = page.locator(".sources a").get_attribute("href").rpartition("/")[2]
    for address in (
        f"jobs/{job}/fit?output=y",
        f"jobs/{job}/request",
        f"datasets/{dataset}/signals?column=y",
        f"datasets/{dataset}/drift?outputs=y",
    ):
        assert httpx.get(f"{url}/web/{address}").status_code == 401


def test_the_form_offers_what_the_schema_lists_and_points_at_a_refused_option(page, server):
    schemas = server.http.get("/openapi.json").json()["components"]["schemas"]
    names = [schema.get("properties", {}).get("name", {}) for schema in schemas.values()]
    page.goto(server.url)
    choose_file(page, HEATER)
    expect(button(page, "Run")).to_be_visible()
    offered = page.locator("[name=algorithm] option, [name=estimator] option").all_text_contents()
    assert set(offered) == {name["const"] for name in names if "const" in name} | {"automatic"}

    field(page, "algorithm").select_option("state_space")
    expect(page.locator("[name^='algorithm.start'], [name^='candidates.start']")).to_have_count(0)
    field(page, "algorithm").select_option("frols")
    field(page, "algorithm.n_terms").fill("\N{MINUS SIGN}1")
    run(page)
    expect(page.get_by_role("alert")).to_have_text("N terms should be at least 1.")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(field(page, "algorithm.n_terms")).to_have_attribute("aria-invalid", "true")
    field(page, "algorithm.n_terms").fill("3")
    page.get_by_text("Candidates", exact=True).click()
    field(page, "candidates.input_lags").fill("2-4, 6")
    field(page, "candidates.include").fill("y(k\N{MINUS SIGN}1)^2")
    field(page, "candidates.constant").select_option("no")
    with page.expect_request("**/v1/jobs") as sent:
        run(page)
    request = sent.value.post_data_json
    assert request["algorithm"] == {"name": "frols", "n_terms": 3}
    assert request["candidates"] == {
        "input_lags": [2, 3, 4, 6],
        "constant": False,
        "include": ["y(k-1)^2"],
    }
    expect(card(page, "Terms").locator(".bar")).to_have_count(3)


def test_two_jobs_are_picked_from_the_list_and_compared(page, server):
    page.goto(server.url)
    choose_file(page, HEATER, "compared.csv")
    run(page, "floating")
    page.get_by_text("Back to the data").click()
    expect(field(page, "algorithm")).to_have_value("floating")
    page.get_by_text("Candidates", exact=True).click()
    field(page, "candidates.degree").fill("1")
    run(page)
    expect(card(page, "Equation")).to_be_visible()

    page.get_by_role("link", name="Jobs").click()
    for index in (1, 0):
        page.get_by_label("Compare compared.csv").nth(index).check()
    button(page, "Compare two").click()
    rmse = card(page, "Scores for y").get_by_role("row", name="Free-run RMSE, training")
    expect(rmse.locator("td").nth(1).locator(".better")).to_be_visible()
    expect(card(page, "Coefficients").get_by_role("row").filter(has_text="u(k−2)2")).to_have_text(
        re.compile(r"\d–$")
    )
    assert len(plotted(card(page, "Measured against simulated"))) == 5

    request = {"algorithm": {"name": "floating"}, "candidates": {"include": ["e(k-1)"]}}
    elsewhere = finished_job(server, store(server, csv_of(u=U[:300], y=Y[:300])), **request)
    page.goto(f"{page.url.rpartition('/')[0]}/{elsewhere['id']}")
    expect(page.get_by_text("not scored on the same stored data")).to_be_visible()
    expect(page.locator(".better")).to_have_count(0)

    page.locator(".side-B h2 a").click()
    expect(card(page, "Equation")).to_contain_text("1 noise term")
    chart = card(page, "Information criteria").locator(".js-plotly-plot")
    marked = chart.evaluate("chart => chart.layout.shapes[0].x0")
    assert marked == card(page, "Terms").locator(".bar").count()


def test_things_are_deleted_only_after_asking_and_a_model_outlives_its_job(page, server):
    dataset = store(server, HEATER, "unwanted.csv")
    job, other = (finished_job(server, dataset, labels={"name": "unwanted"}) for _ in range(2))
    page.goto(server.url)
    row = page.get_by_role("row").filter(has_text="unwanted.csv")
    page.once("dialog", lambda question: question.dismiss())
    button(row, "Delete").click()
    assert server.http.get(f"/v1/datasets/{dataset}").status_code == 200

    page.on("dialog", lambda question: question.accept())
    button(row, "Delete").click()
    expect(row).to_have_count(0)
    for doomed, label in [(job, "Delete"), (other, "Delete with models and data")]:
        page.goto(f"{server.url}/#/jobs/{doomed['id']}")
        expect(card(page, "Measured against simulated")).to_contain_text("has been deleted")
        button(page, label).click()
        page.wait_for_url("**/#/jobs")
        assert server.http.get(f"/v1/jobs/{doomed['id']}").status_code == 404

    page.get_by_role("link", name="Models").click()
    page.get_by_label("Label").fill("name:unwanted")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody")).not_to_contain_text(re.compile(r"\d{9}"))
    page.locator("tbody a").click()
    expect(page.get_by_text("its job was deleted")).to_be_visible()
    assert page.url.endswith(job["model_id"])
    assert plotted(card(page, "Step response"))[0][-1] > 0

    typed = {"equations": ["y(k) = 0.5*y(k-1) + u(k-1)"], "units": {"y": "K"}}
    page.goto(f"{server.url}/#/models/{server.http.post('/v1/models', json=typed).json()['id']}")
    expect(card(page, "Static curve").locator(".ytitle")).to_have_text("y (K)")


def test_names_that_look_like_markup_stay_text(page, server):
    output, signal = "<a>y</a> %{x} &lt;", "<img src=x onerror=alert(1)>"
    page.goto(server.url)
    choose_file(page, HEATER.replace("u,y", f"{signal},{output}"), "<i>rig.csv")
    expect(page.get_by_role("heading", level=1)).to_have_text("<i>rig.csv")
    expect(card(page, "Columns")).to_contain_text(signal)
    run(page, "floating")
    expect(card(page, "Equation")).to_contain_text(f"{output}(k) =")
    expect(card(page, "Measured against simulated").locator(".ytitle")).to_have_text(output)
    expect(card(page, "Static curve").locator(".xtitle")).to_have_text(signal)
    button(card(page, "Predict"), "Use").click()
    button(card(page, "Predict"), "Predict").click()
    assert list(downloaded_table(page)) == ["row", output, f"{output} measured", signal]
    markup = page.locator("main img, main i, main svg a")
    expect(markup).to_have_count(0)
    for view in ("Models", "Jobs", "Data"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("main:has(.wraps) tbody a").first).to_contain_text("<i>rig.csv")
        expect(markup).to_have_count(0)


def test_an_upload_is_tried_again_and_a_file_is_read_again_with_other_options(page, server):
    page.goto(server.url)
    lines = HEATER.splitlines()
    page.route("**/v1/datasets?filename*", lambda route: route.fulfill(status=502), times=1)
    choose_file(page, "\n".join([*lines[:500], "1.5,broken", *lines[500:]]))
    expect(page.get_by_role("alert")).to_contain_text("was interrupted")
    button(page, "Try again").click()
    expect(page.get_by_role("alert")).to_contain_text("501")
    page.locator(".reading-options").evaluate("details => details.open = true")
    field(page, "missing").fill("broken")
    page.get_by_role("button", name="Read it again").click()
    expect(card(page, "Columns").locator("tr:last-child td:last-child")).to_have_text("1")

    page.get_by_text("Reading options").click()
    field(page, "missing").fill("broken")
    field(page, "sample_period").fill("5")
    button(page, "Read the file again").click()
    expect(page.get_by_text("sampled every 5 s")).to_be_visible()


def test_a_long_record_is_thinned_and_zooming_fetches_its_detail(page, server):
    page.goto(server.url)
    choose_file(page, HEATER + HEATER.partition("\n")[2] * 29)
    assert len(plotted(card(page, "Signals"))[0]) < 3100
    area = card(page, "Signals").locator(".nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 130, box["y"] + 40, steps=3)
    page.mouse.up()
    page.wait_for_function(
        """() => {
            const {x} = document.querySelector(".js-plotly-plot").data[0];
            return x[0] > 0 && x.at(-1) - x[0] === x.length - 1;
        }"""
    )
    page.route("**/signals?*", lambda route: route.fulfill(status=503))
    button(page, "Later").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("detail could not be fetched")


def test_an_example_shows_its_diagnosis_and_is_run_from_the_keyboard_alone(page, server):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                break
        expect(target).to_be_focused()

    page.goto(server.url)
    tab_to(page.get_by_role("button", name="An oven"))
    page.keyboard.press("Enter")
    _, baseline, outliers, _ = plotted(card(page, "Signals"))
    assert baseline[-1] - baseline[0] == pytest.approx(14, abs=1)
    assert outliers.count(0) == 4
    tab_to(button(page, "Run"))
    page.keyboard.press("Enter")
    expect(card(page, "Equation")).to_contain_text(re.compile("Fair.*Expected error.*spikes"))
    tab_to(button(page, "Python"))
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    assert started.value.suggested_filename == "narxis_model.py"
    expect(button(page, "Python")).to_be_focused()


def test_a_series_is_judged_one_step_ahead_and_forecast(page, server):
    dataset = store(server, server.http.get("/web/examples/population.csv").text)
    page.goto(f"{server.url}/#/jobs/{finished_job(server, dataset)['id']}")
    expect(card(page, "Equation")).to_contain_text("Expected error, 1 step ahead")
    expect(card(page, "Equation")).not_to_contain_text("Free-run fit")
    error = np.array(plotted(card(page, "Measured against simulated"))[2], float)
    assert np.nanstd(error) == pytest.approx(4, rel=0.1)
    predict = card(page, "Predict")
    button(predict, "Use").click()
    button(predict, "Predict").click()
    lower, upper, measured, model, _ = plotted(predict)
    assert measured[-20:] == [None] * 20
    assert lower[-1] < model[-1] < upper[-1]
    assert downloaded_table(page)["population"][-1] == model[-1]


def test_a_state_space_model_is_described_and_simulated_from_inputs_alone(page, server):
    dataset = store(server, csv_of(u=U[:200], y1=Y[:200], y2=np.sqrt(Y[:200])))
    algorithm = {"name": "state_space", "effort": 0.25}
    job = finished_job(server, dataset, outputs=["y1", "y2"], algorithm=algorithm, seed=1)
    store(server, csv_of(u=[3.0] * 50), "inputs.csv")
    page.goto(f"{server.url}/#/jobs/{job['id']}")
    expect(card(page, "Equation")).to_contain_text("state-space model")
    expect(card(page, "Terms").or_(card(page, "Information criteria"))).to_have_count(0)

    predict = card(page, "Predict")
    button(predict, "Use").click()
    expect(predict.get_by_label("Start of u")).to_have_value("3")
    start = float(predict.get_by_label("Start of y2").input_value())
    button(predict, "Predict").click()
    expect(predict).to_contain_text("Started from y1 =")
    button(page.get_by_role("group", name="Output"), "y2").click()
    expect(predict.locator(".ytitle")).to_have_text("y2")
    [simulated] = plotted(predict)
    np.testing.assert_allclose(simulated, start, rtol=0.1)
    assert downloaded_table(page)["y2"].tolist() == simulated


def test_lists_go_on_past_a_page_and_keep_the_focus_as_they_refresh(page, server):
    oldest = store(server, HEATER, "oldest.csv")
    for _ in range(50):
        store(server, "u\n1\n2")
    page.goto(server.url)
    button(page, "Show older").click()
    expect(page.get_by_role("link", name="oldest.csv")).to_be_visible()

    job = finished_job(server, oldest)
    page.get_by_role("link", name="Jobs").click()
    box = page.get_by_label(f"Compare Job #{job['id'][-6:]}")
    box.press("Space")
    newer = finished_job(server, oldest)
    expect(page.locator("tbody tr").first).to_contain_text(newer["id"][-6:])
    expect(box).to_be_focused()
    expect(box).to_be_checked()
    button(page, "Succeeded").click()
    expect(box).not_to_be_checked()

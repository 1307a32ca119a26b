import re
import runpy

import httpx
import numpy as np
from playwright.sync_api import expect

from tests.programs import ROOT

HEATER = (ROOT / "examples/heater.csv").read_text()
KEY = "a-key-for-this-test-only"


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(page, name):
    return page.locator(f"[name='{name}']")


def plotted(scope):
    """The y values of each trace of a card's chart, once it is drawn."""
    chart = scope.locator(".js-plotly-plot").first
    return chart.evaluate("chart => chart.data.map(trace => trace.y)")


def choose_files(page, texts):
    files = [{"name": n, "mimeType": "text/csv", "buffer": t.encode()} for n, t in texts.items()]
    page.locator("input[type=file]").set_input_files(files)


def choose_file(page, text, name="heater.csv"):
    choose_files(page, {name: text})


def run(page, algorithm=None):
    if algorithm:
        field(page, "algorithm").select_option(algorithm)
    button(page, "Run").click()


def download(page, label):
    with page.expect_download() as started:
        button(card(page, "Equation"), label).click()
    return started.value


def test_a_dropped_file_becomes_a_judged_model_and_code_that_runs(page, server):
    page.goto(server.url)
    dropped = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "heater.csv"));
            return transfer;
        }""",
        HEATER,
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(card(page, "Columns")).to_contain_text("comma-separated")
    u, y = np.loadtxt(HEATER.splitlines()[1:], delimiter=",").T
    assert plotted(card(page, "Signals")) == [y.tolist(), u.tolist()]
    expect(card(page, "Data check").locator(".notice:not(.bad)").first).to_be_visible()
    expect(field(page, "algorithm")).to_have_value("auto")
    run(page)

    expect(card(page, "Equation")).to_contain_text("u(k−2)2")
    expect(card(page, "Equation")).to_contain_text("Good.")
    for title in ("Information criteria", "Runners-up", "Static curve"):
        assert plotted(card(page, title))[0]
    expect(card(page, "Residual tests").locator(".js-plotly-plot")).to_have_count(5)
    expect(card(page, "Terms").locator(".bar")).to_have_count(4)
    simulated = np.array(plotted(card(page, "Measured against simulated"))[1], float)

    for label, suffix in [("JSON", ".json"), ("C", ".c"), ("MATLAB", ".m"), ("LaTeX", ".tex")]:
        assert download(page, label).suggested_filename.endswith(suffix)
    simulate = runpy.run_path(download(page, "Python").path())["simulate"]
    exported = simulate({"u": u.tolist()}, {"y": y[:2].tolist()})["y"]
    np.testing.assert_allclose(exported[2:], simulated[2:], atol=1e-9)

    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_separate_files_are_joined_and_their_model_runs_on_other_columns(page, server):
    u, y = zip(*(line.split(",") for line in HEATER.splitlines()[1:]), strict=True)
    page.goto(server.url)
    choose_files(page, {"y_rig.csv": "\n".join(y), "x_rig.csv": "\n".join(u[1:])})
    expect(page.get_by_role("alert")).to_contain_text("same number of rows")
    choose_files(page, {"y_rig.csv": "\n".join(y), "x_rig.csv": "\n".join(u)})
    run(page, "floating")
    expect(card(page, "Equation")).to_contain_text("x_rig(k−2)2")
    stored = [item["filename"] for item in server.http.get("/v1/datasets").json()["items"]]
    assert [name for name in stored if "_rig" in (name or "")] == ["y_rig.csv + x_rig.csv"]
    trained = plotted(card(page, "Measured against simulated"))[1]

    predict = card(page, "Predict")
    choose_file(page, HEATER, "new.csv")
    button(predict, "Predict").click()
    expect(predict.get_by_role("alert")).to_contain_text("Choose the column")
    predict.get_by_label("Column for y_rig").select_option("y")
    predict.get_by_label("Column for x_rig").select_option("u")
    button(predict, "Predict").click()
    simulated = np.array(plotted(predict)[1], float)
    np.testing.assert_allclose(simulated[2:], trained[2:])
    with page.expect_download() as started:
        button(predict, "Download CSV").click()
    table = np.genfromtxt(started.value.path(), delimiter=",", skip_header=1)
    np.testing.assert_allclose(table[:, 1], simulated)


def test_a_validation_record_in_the_same_file_is_not_guessed_to_be_an_input(page, server):
    rows = [f"{line},{line}" for line in HEATER.splitlines()[1:]]
    page.goto(server.url)
    choose_file(page, "\n".join(["uEst,yEst,uVal,yVal", *rows]))
    roles = card(page, "Columns").locator("[aria-pressed=true]")
    expect(roles).to_have_text(["Input", "Output", "Unused", "Unused"])


def test_the_step_through_the_rows_applies_to_the_test_data_too(page, server):
    test = server.http.post("/v1/datasets", content=HEATER).json()["id"]
    page.goto(server.url)
    choose_file(page, HEATER)
    page.get_by_text("Rows and test data").click()
    field(page, "data.step").fill("2")
    field(page, "test_data").select_option(test)
    run(page, "frols")
    assert len(plotted(card(page, "Measured against simulated"))[0]) == 500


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
    dataset = page.get_by_text("Back to the data").get_attribute("href").rpartition("/")[2]
    for address in (f"jobs/{job}/fit?output=y", f"datasets/{dataset}/signals?column=y"):
        assert httpx.get(f"{url}/web/{address}").status_code == 401


def test_the_form_offers_what_the_schema_lists_and_points_at_a_refused_option(page, server):
    schemas = server.http.get("/openapi.json").json()["components"]["schemas"]
    names = [schema.get("properties", {}).get("name", {}) for schema in schemas.values()]
    page.goto(server.url)
    choose_file(page, HEATER)
    expect(button(page, "Run")).to_be_visible()
    offered = page.locator("[name=algorithm] option, [name=estimator] option").all_text_contents()
    assert set(offered) == {name["const"] for name in names if "const" in name} | {"automatic"}

    field(page, "algorithm").select_option("frols")
    field(page, "algorithm.n_terms").fill("0")
    run(page)
    expect(field(page, "algorithm.n_terms")).to_have_attribute("aria-invalid", "true")
    field(page, "algorithm.n_terms").fill("3")
    page.get_by_text("Candidates", exact=True).click()
    field(page, "candidates.input_lags").fill("2, 4")
    field(page, "candidates.include").fill("y(k-1)^2")
    field(page, "candidates.constant").select_option("no")
    with page.expect_request("**/v1/jobs") as sent:
        run(page)
    request = sent.value.post_data_json
    assert request["algorithm"] == {"name": "frols", "n_terms": 3}
    assert request["candidates"] == {
        "input_lags": [2, 4],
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


def test_a_job_and_its_data_are_deleted_only_after_asking(page, server):
    page.goto(server.url)
    choose_file(page, HEATER, "unwanted.csv")
    run(page, "frols")
    expect(card(page, "Equation")).to_be_visible()
    job = f"/v1/jobs/{page.url.rpartition('/')[2]}"
    page.once("dialog", lambda question: question.dismiss())
    button(page, "Delete").click()
    expect(button(page, "Delete")).to_be_enabled()
    assert server.http.get(job).status_code == 200

    page.on("dialog", lambda question: question.accept())
    button(page, "Delete").click()
    page.wait_for_url("**/#/jobs")
    assert server.http.get(job).status_code == 404
    page.get_by_role("link", name="Data", exact=True).click()
    row = page.get_by_role("row").filter(has_text="unwanted.csv")
    button(row, "Delete").click()
    expect(row).to_have_count(0)
    assert "unwanted.csv" not in server.http.get("/v1/datasets").text


def test_names_that_look_like_markup_stay_text(page, server):
    output, signal = "<a href=/>y</a> %{x} &lt;", "<img src=x onerror=alert(1)>"
    page.goto(server.url)
    choose_file(page, HEATER.replace("u,y", f"{signal},{output}"), "<i>rig.csv")
    expect(page.get_by_role("heading", level=1)).to_have_text("<i>rig.csv")
    expect(card(page, "Columns")).to_contain_text(signal)
    run(page, "floating")
    expect(card(page, "Equation")).to_contain_text(f"{output}(k) =")
    expect(card(page, "Measured against simulated").locator(".ytitle")).to_have_text(output)
    expect(card(page, "Static curve").locator(".xtitle")).to_have_text(signal)
    expect(page.locator("main img, main i, main svg a")).to_have_count(0)


def test_a_bad_file_is_explained_and_read_again_with_an_option(page, server):
    page.goto(server.url)
    lines = HEATER.splitlines()
    choose_file(page, "\n".join([*lines[:500], "1.5,broken", *lines[500:]]))
    expect(page.get_by_role("alert")).to_contain_text("501")
    page.locator(".reading-options").evaluate("details => details.open = true")
    field(page, "missing").fill("broken")
    page.get_by_role("button", name="Read it again").click()
    expect(card(page, "Columns").locator("tr:last-child td:last-child")).to_have_text("1")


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

import re
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from planted import planted

from chainmodes import ChainKModes, InputError, KModes, load, plots, select_k
from chainmodes._command import main

SCRIPT = "<script>alert(1)</script>"
LEVELS = np.array([SCRIPT, "서울특별시", r"$\frac{$5 to $6", '</svg><img src="x.png">', "{{ 7 * 7 }}\x07"])
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
]


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """A file with awkward text in its cells, in its column names and in columns to be ignored."""
    codes, truth, _ = planted(240, 6)
    names = ["<b>bold</b>", "지역", "$x^$", "d", "e", "f"]
    frame = pl.DataFrame({name: LEVELS[column] for name, column in zip(names, codes.T, strict=True)})
    frame = frame.with_columns(
        id=pl.Series([f"SECRET{i}" for i in range(len(frame))]),
        illness=pl.Series(np.array(["Private gout", "private gout", "Private flu"])[truth]),
    )
    frame.write_csv(path := tmp_path_factory.mktemp("report") / "survey.csv")
    return path


def report_of(survey, name, *flags):
    path = survey.with_name(name)
    assert main(["fit", str(survey), "--ignore", "illness", "--report", str(path), *flags]) == 0
    return path


@pytest.fixture(scope="module")
def report(survey):
    return report_of(survey, "report.html", "--names", SCRIPT, "둘", "$three$")


@pytest.fixture(scope="module")
def model():
    return ChainKModes(3, n_init=1, random_state=0).fit(LEVELS[planted(200, 6)[0]])


def test_the_page_has_every_part(report):
    page = report.read_text()
    assert "<h1>3 clusters in 240 rows</h1>" in page
    assert page.count("<article") == 3
    assert re.findall("<h2>(.*)</h2>", page) == [
        "The clusters",
        "Side by side",
        "A map of the rows",
        "Columns that matter",
        "Chains",
        "How many clusters?",
        "Coarser and finer solutions",
        "How the table was read",
    ]
    assert "comma-separated" in page
    ids = re.findall(r'<[^>]* id="([^"]*)"', page)
    assert len(ids) == len(set(ids))


def test_the_page_holds_no_markup_of_the_users_and_no_address(report):
    page = report.read_text()
    assert not re.search(r"<script|<img|<b>bold|\x07|https?:", page)
    assert "{{ 7 * 7 }}" in page


def test_ignored_values_appear_only_on_request(report, survey):
    assert not re.search("secret|private", report.read_text(), re.IGNORECASE)
    saved = survey.with_name("model.json")
    profiled = report_of(survey, "profiled.html", "-k", "3", "--profile", "illness", "--save", str(saved))
    assert "illness = Private flu" in profiled.read_text()
    assert "SECRET" not in profiled.read_text()
    assert not re.search("secret|private", saved.read_text(), re.IGNORECASE)


def test_a_number_that_was_given_is_weighed_too(tmp_path):
    noise = np.random.default_rng(0).integers(3, size=(150, 5))
    page = KModes(3, random_state=0).fit(noise).report(path=tmp_path / "r.html").read_text()
    assert "exist only because a number was asked for" in page


def test_a_loaded_model_reports_on_a_table_with_its_merge_tree(model, tmp_path):
    model.save(tmp_path / "model.json")
    rows = LEVELS[planted(100, 6)[0]]
    page = load(tmp_path / "model.json").report(rows, tmp_path / "r.html", title="Spring").read_text()
    assert "<title>Spring: 3 clusters in 100 rows</title>" in page
    assert "How the clusters were merged" in page


def test_the_page_stays_small_with_many_clusters_and_columns(tmp_path):
    model = KModes(40, n_init=1, random_state=0).fit(planted(2000, 320, 40)[0])
    path = model.report(path=tmp_path / "r.html")
    assert path.stat().st_size < 2_000_000
    assert "The first 30 of 40 clusters" in path.read_text()


def test_a_missing_extra_is_reported_before_the_fit(survey, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert main(["fit", str(survey), "--report", str(survey.with_name("none.html"))]) == 1
    assert re.fullmatch(r"chainmodes: error: .*'report' extra.*\n", capsys.readouterr().err)


@pytest.mark.parametrize("name", ["heat_map", "importance", "chain_diagram", "row_map", "merge_tree"])
def test_plots_are_well_formed(model, name):
    assert ElementTree.fromstring(getattr(plots, name)(model)._repr_svg_()).tag.endswith("svg")


def test_the_heat_map_shows_the_shares_as_text(model):
    svg = ElementTree.fromstring(plots.heat_map(model)._repr_svg_())
    texts = [element.text for element in svg.iterfind(".//{*}text")]
    trait = model.describe()[0].levels[0]
    condition = trait.conditions[0]
    at = texts.index(condition.answer, texts.index(f"column {condition.column}"))
    assert (texts[at + 1], texts[at + 4]) == (f"{trait.share:.0%}", f"{trait.overall:.0%}")


def test_the_evidence_plot_draws_the_criterion(tmp_path):
    selection = select_k(planted(100)[0], range(1, 5), method="kmodes", random_state=0)
    figure = plots.evidence(selection)
    heights = next(line.get_ydata() for line in figure.axes[0].lines if len(line.get_ydata()) == 4)
    assert np.corrcoef(heights, [c.criterion for c in selection.evidence])[0, 1] == pytest.approx(-1)
    figure.savefig(tmp_path / "evidence.png")
    with pytest.raises(InputError, match="no merges"):
        plots.merge_tree(selection.model)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_in_a_browser(report):
    sync_api = pytest.importorskip("playwright.sync_api")
    requests, complaints = [], []
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(what))
        page.goto(report.as_uri())
        assert page.locator("h3 span:last-child").all_inner_texts() == [SCRIPT, "둘", "$three$"]
        assert f"= {SCRIPT}" in page.locator(".cards").inner_text()
        assert "서울특별시" in page.locator(".heat").inner_text()
        assert page.locator("script, img").count() == 0
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert requests == [report.as_uri()]
    assert complaints == []

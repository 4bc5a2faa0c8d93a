"""Verdicts, solutions side by side, and views."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import planted

from chainmodes import InputError, KModes, plots
from chainmodes._command import main
from chainmodes._describe.findings import Findings, ViewLine
from chainmodes._report.drawing import Areas, colour
from chainmodes._report.page import write_report
from chainmodes._report.solutions import flows, solutions_text
from chainmodes._report.text import findings_text
from chainmodes._selection.selection import Candidate, Selection, Verdict

SELECTION = Selection(
    2,
    Verdict.GROUPS,
    (),
    100,
    evidence=(
        Candidate(2, 50, 0, 0.5, 0.9, (0.6, 0.4)),
        Candidate(3, 55, 0, 0.4, 0.7, (0.4, 0.35, 0.25), ((0, 0.35, 0.25), (0.4, 0, 0))),
        Candidate(
            4, 54, 0, 0.3, 0.5, (0.3, 0.3, 0.25, 0.15), ((0.3, 0, 0, 0.1), (0, 0.3, 0, 0.05), (0, 0, 0.25, 0))
        ),
    ),
)


def test_finer_solutions_are_shown_as_subdivisions():
    lines = solutions_text(SELECTION).splitlines()
    assert lines[2].split() == ["2", "*", "50", "0.90", "60%", "40%"]
    assert lines[-6:-1] == [
        "2 clusters  3 clusters  4 clusters",
        "0  60% ──┬─ 1  35% ──── 1  30%",
        "         └─ 2  25% ──── 2  25%",
        "1  40% ──── 0  40% ──┬─ 0  30%",
        "                     └─ 3  15%~",
    ]


def test_every_move_has_a_ribbon_as_thick_as_its_share():
    areas = [shape for shape in flows(SELECTION).shapes if isinstance(shape, Areas)]
    ribbons = [(shape.colour, np.asarray(shape.polygons)[0]) for shape in areas if shape.opacity < 1]
    thickness = np.array([outline[-1, 1] - outline[0, 1] for _, outline in ribbons])
    moves = [share for each in SELECTION.evidence for line in each.flows for share in line if share]
    assert sorted(2 * thickness / thickness.sum()) == pytest.approx(sorted(moves))
    assert {ink for ink, _ in ribbons} == {colour(0), colour(1)}
    assert plots.flows(SELECTION).axes
    with pytest.raises(InputError, match="no two solutions"):
        plots.flows(replace(SELECTION, evidence=SELECTION.evidence[:1]))


def test_a_continuum_is_named_and_its_segments_are_called_bands(tmp_path, capsys):
    rng = np.random.default_rng(0)
    ratings = np.rint(3 + rng.normal(size=(500, 1)) + rng.normal(0, 0.7, (500, 6))).clip(1, 5).astype(int)
    pd.DataFrame(ratings).add_prefix("item").to_csv(source := tmp_path / "ratings.csv", index=False)
    page = tmp_path / "r.html"
    assert main(["fit", str(source)]) == 0
    assert (
        "No clusters found: the rows lie along one continuum, which shows in “item" in capsys.readouterr().out
    )
    assert main(["fit", str(source), "-k", "3", "--report", str(page)]) == 0
    for text in (capsys.readouterr().out, page.read_text()):
        assert "These 3 clusters are bands, not separate groups" in text
    assert "<h1>3 bands of one continuum in 500 rows</h1>" in page.read_text()


def test_solutions_and_other_views_are_shown(tmp_path):
    model = KModes(2, random_state=0).fit(planted(100, 4, 2)[0])._model
    used = model.schema.used
    views = [ViewLine(1, used[:2], 2, True), ViewLine(2, used[2:], 3, False)]
    findings = Findings(model, model.table, SELECTION, is_compared=True, find_views=lambda: views)
    text = findings_text(findings)
    assert "--view 2: 3 clusters by “column 2” and “column 3” (2 columns)" in text
    assert "--view 1" not in text
    assert "2 clusters  3 clusters" in text
    assert "2 clusters  3 clusters" not in findings_text(replace(findings, is_compared=False))
    write_report(findings, page := tmp_path / "r.html", "Views")
    assert "View 2<td>3 clusters by" in page.read_text()
    assert "Coarser and finer solutions" in page.read_text()

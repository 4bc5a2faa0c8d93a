"""Every feature, through Python and the command, on a generated raw export. Prints Markdown.

    python benchmarks/features.py [--only TEXT...] [--face python|command] [--rows 2000]

Each is timed at the usual size, with ten times the rows, and with ten times the answers. Python is given a
polars frame, unless the feature reads a file. The command is a process, and reads the file each time.
Whatever a feature needs, such as a fitted model, is made before its clock starts. A command runs only once,
so after a change to the kernels, count the second run of this script.
"""

import argparse
import sqlite3
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from generated import raw_export
from measuring import duration, markdown, measure
from race import timed

from chainmodes import (
    ChainMixture,
    KPrototypes,
    LatentClassAnalysis,
    find_views,
    fit_table,
    load,
    plots,
    read_table,
    select_k,
)

K, SEED = 4, {"random_state": 0}
ANSWERS, ITEMS, FORMS = ["b*"], ["b*_item*"], ["b*Q1_*", "b*_hobbies", "b*_job_*"]
COVARIATES, OUTCOMES = ["age", "region"], ["spend", "channel"]


@dataclass(frozen=True)
class Export:
    """A generated table, and whatever is made from it on first use."""

    folder: Path
    n_rows: int
    n_blocks: int

    @cached_property
    def csv(self) -> Path:
        self.folder.mkdir()
        table = raw_export(np.random.default_rng(0), 2 * self.n_rows, self.n_blocks)
        table[self.n_rows :].to_csv(self.folder / "later.csv", index=False)
        table[: self.n_rows].to_csv(path := self.folder / "export.csv", index=False)
        return path

    @cached_property
    def later_csv(self) -> Path:
        return self.csv.with_name("later.csv")

    @cached_property
    def parquet(self) -> Path:
        self.frame.write_parquet(path := self.csv.with_suffix(".parquet"))
        return path

    @cached_property
    def frame(self) -> pl.DataFrame:
        return read_table(self.csv)

    @cached_property
    def later(self) -> pl.DataFrame:
        return read_table(self.later_csv)

    @cached_property
    def model(self) -> ChainMixture:
        return mixture().fit(self.csv)

    @cached_property
    def saved(self) -> Path:
        self.model.save(path := self.folder / "model.json")
        return path

    @cached_property
    def classes(self) -> LatentClassAnalysis:
        return classes().fit(self.frame)

    @cached_property
    def tool(self) -> Any:
        return self.model.typing_tool(self.frame)

    @cached_property
    def scorecard(self) -> Any:
        return self.model.typing_tool(self.frame, None)


def mixture(k: int = K, **parameters: Any) -> ChainMixture:
    return ChainMixture(k, **{"use": ANSWERS, **SEED, **parameters})


def classes(**parameters: Any) -> LatentClassAnalysis:
    return LatentClassAnalysis(K, use=ITEMS, **SEED, **parameters)


def in_sqlite(export: Export) -> Callable[[], Any]:
    database, cells = sqlite3.connect(":memory:"), pl.read_csv(export.later_csv, infer_schema=False)
    database.execute(f"CREATE TABLE later ({', '.join(cells.columns)})")
    database.executemany(f"INSERT INTO later VALUES ({', '.join('?' * cells.width)})", cells.iter_rows())
    query = export.tool.to_sql("later", keep=[])
    return lambda: database.execute(query).fetchall()


def one_more_batch(export: Export) -> Callable[[], Any]:
    return partial(mixture().partial_fit(export.frame).partial_fit, export.later)


def flags(flag: str, values: list[str]) -> str:
    return " ".join(f"--{flag} {value}" for value in values)


CHOOSE = f"fit {{e.csv}} {flags('use', ANSWERS)}"
FIT = f"{CHOOSE} -k {K}"
LCA = f"fit {{e.csv}} --method lca {flags('use', ITEMS)}"
PREDICT = "predict {e.saved} {e.later_csv}"

FEATURES: dict[str, tuple[Callable[[Export], Callable[[], Any]], str | None]] = {
    "Read a raw CSV; inspect": (lambda e: partial(read_table, e.csv), "inspect {e.csv}"),
    "Read Parquet; inspect": (lambda e: partial(read_table, e.parquet), "inspect {e.parquet}"),
    "Fit all answers": (lambda e: partial(mixture().fit, e.frame), FIT),
    "Fit boxes, lists, one-hot": (
        lambda e: partial(mixture(use=FORMS).fit, e.frame),
        f"fit {{e.csv}} -k {K} {flags('use', FORMS)}",
    ),
    "Fit independent columns": (lambda e: partial(mixture(chains=None).fit, e.frame), f"{FIT} --independent"),
    "Fit survey weights": (
        lambda e: partial(mixture().fit, e.frame, survey_weight="weight"),
        f"{FIT} --weight weight",
    ),
    "Fit counts": (lambda e: partial(mixture().fit, e.frame, sample_weight="count"), f"{FIT} --counts count"),
    "Fit a level per 5 rows": (
        lambda e: partial(mixture(use=[*ANSWERS, "postcode"]).fit, e.frame),
        f"{FIT} --use postcode",
    ),
    "Fit 20 clusters": (lambda e: partial(mixture(20).fit, e.frame), f"{CHOOSE} -k 20"),
    "Fit 200 by k-prototypes": (
        lambda e: partial(KPrototypes(200, use=ANSWERS, **SEED).fit, e.frame),
        f"{CHOOSE} -k 200 --method kprototypes",
    ),
    "Choose k": (lambda e: partial(select_k, e.frame, use=ANSWERS, **SEED), f"{CHOOSE} --view all"),
    "Choose k in 3-7, compared": (
        lambda e: lambda: plots.flows(select_k(e.frame, range(3, 8), use=ANSWERS, **SEED)),
        f"{CHOOSE} --view all -k 3-7",
    ),
    "Views": (lambda e: partial(find_views, e.frame, use=ANSWERS, **SEED), CHOOSE),
    "Stability": (lambda e: e.model.stability, None),
    "Describe and profile": (
        lambda e: partial(e.model.describe, e.frame, profile=COVARIATES),
        f"{FIT} {flags('profile', COVARIATES)}",
    ),
    "Report": (
        lambda e: partial(e.model.report, e.frame, e.folder / "report.html"),
        f"{FIT} --report {{e.folder}}/report.html",
    ),
    "Save": (lambda e: partial(e.model.save, e.folder / "out.json"), f"{FIT} --save {{e.folder}}/out.json"),
    "Load": (lambda e: partial(load, e.saved), None),
    "Predict, checking drift": (
        lambda e: partial(e.model.predict, e.later),
        f"{PREDICT} --out {{e.folder}}/out.csv",
    ),
    "Drift alone": (lambda e: partial(e.model.drift, e.later), PREDICT),
    "Predict, ignoring a column": (
        lambda e: lambda model=e.model, later=e.later: model.ignoring("b0_income").predict(later),
        f"{PREDICT} --out {{e.folder}}/out.csv --ignore b0_income",
    ),
    "Probabilities": (
        lambda e: partial(e.model.predict_proba, e.later),
        f"{PREDICT} --out {{e.folder}}/out.csv --probabilities",
    ),
    "Outlier scores": (
        lambda e: partial(e.model.outlier_scores, e.later),
        f"{PREDICT} --out {{e.folder}}/out.csv --outliers",
    ),
    "Explain": (lambda e: partial(e.model.explain, e.later), None),
    "Refit": (lambda e: partial(e.model.refit, e.later), "fit {e.later_csv} --like {e.saved}"),
    "partial_fit": (one_more_batch, None),
    "Crosstab": (lambda e: partial(e.model.crosstab, e.later, profile=COVARIATES), None),
    "Tables workbook": (
        lambda e: partial(e.model.tables, e.later, e.folder / "tables.xlsx", profile=COVARIATES),
        f"{PREDICT} --tables {{e.folder}}/tables.xlsx {flags('profile', COVARIATES)}",
    ),
    "Typing tool of 8": (
        lambda e: partial(e.model.typing_tool, e.later),
        f"{PREDICT} --typing-tool {{e.folder}}/tool.sql",
    ),
    "Typing tool's workbook": (
        lambda e: partial(e.tool.save, e.folder / "tool.xlsx"),
        f"{PREDICT} --typing-tool {{e.folder}}/tool.xlsx",
    ),
    "Typing tool's predict": (lambda e: partial(e.tool.predict, e.later), None),
    "Typing tool, run in SQLite": (in_sqlite, None),
    "Scorecard of all columns": (
        lambda e: partial(e.model.typing_tool, e.later, None),
        f"{PREDICT} --typing-tool {{e.folder}}/tool.sql --typing-columns all",
    ),
    "Scorecard's SQL": (lambda e: partial(e.scorecard.to_sql, "later"), None),
    "Scorecard's workbook": (lambda e: partial(e.scorecard.save, e.folder / "tool.xlsx"), None),
    "LCA with standard errors": (lambda e: partial(classes().fit, e.frame), f"{LCA} -k {K}"),
    "LCA with survey weights": (
        lambda e: partial(classes().fit, e.frame, survey_weight="weight"),
        f"{LCA} -k {K} --weight weight",
    ),
    "LCA fit table, 1-6": (lambda e: partial(fit_table, e.frame, use=ITEMS, **SEED), f"{LCA} -k 1-6"),
    "LCA bootstrap of 19": (
        lambda e: partial(fit_table, e.frame, [2], n_bootstrap=19, use=ITEMS, **SEED),
        f"{LCA} -k 2 --bootstrap 19",
    ),
    "LCA covariates": (
        lambda e: partial(classes(covariates=COVARIATES).fit, e.frame),
        f"{LCA} -k {K} {flags('covariate', COVARIATES)}",
    ),
    "LCA three-step covariates": (
        lambda e: partial(e.classes.covariate_effects, e.frame, COVARIATES),
        f"{LCA} -k {K} {flags('predictor', COVARIATES)}",
    ),
    "LCA distal outcomes": (
        lambda e: partial(e.classes.distal_outcomes, e.frame, OUTCOMES),
        f"{LCA} -k {K} {flags('outcome', OUTCOMES)}",
    ),
}
"""For each: what gives the call in Python, and the command's arguments."""


def in_python(prepare: Callable[[Export], Callable[[], Any]], exports: list[Export]) -> list[float]:
    prepare(exports[0])()
    return [measure(prepare(export), budget=0.2).seconds for export in exports]


def by_command(template: str, exports: list[Export]) -> list[float]:
    commands = ([word.format(e=export) for word in template.split()] for export in exports)
    return [timed(["-m", "chainmodes", *command])[0] for command in commands]


def cells(seconds: list[float] | None) -> list[str]:
    if not seconds:
        return [""] * 3
    usual, *larger = seconds
    return [duration(usual), *(f"{each / usual:.1f}×" for each in larger)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="TEXT", help="features whose names hold one"
    )
    parser.add_argument("--face", choices=("python", "command"), help="default: both")
    parser.add_argument("--rows", type=int, default=2000, help="the usual number (default: %(default)s)")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        shapes = (args.rows, 1), (10 * args.rows, 1), (args.rows, 10)
        exports = [Export(Path(scratch, f"{n}x{blocks}"), n, blocks) for n, blocks in shapes]
        for name, (prepare, template) in FEATURES.items():
            if any(text.lower() in name.lower() for text in args.only):
                python = args.face != "command" and in_python(prepare, exports)
                command = template and args.face != "python" and by_command(template, exports)
                lines.append([name, *cells(python), *cells(command)])
    growth = ["10× rows", "10× columns"]
    print(markdown([f"{args.rows:,} rows", "Python", *growth, "Command", *growth], lines))


if __name__ == "__main__":
    main()

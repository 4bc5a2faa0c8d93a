"""Time, memory and cost beside the peers, in one run. Prints Markdown. Needs Linux and the `bench` extra.

    python benchmarks/speed.py                    # every section
    python benchmarks/speed.py --quick            # the main figures, in about two minutes
    python benchmarks/speed.py small predict      # some sections
    python benchmarks/speed.py large --chart docs/images/speed.svg

Ours run on their defaults; a peer makes a single start. Both are warm, and have two threads. `--quick`
repeats calls less often, and leaves out the slowest peers and most first runs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import kluster_fudge
import kmodes.kmodes
import measuring
import mixdist
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from FasterKModes import FasterKModes, FasterKPrototypes
from measuring import Measured, markdown, measure, ratio, warmed
from quality import DATA, public_table
from shapes import Shape, mismatches
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import chainmodes
from chainmodes import ChainKModes, ChainMixture, KModes, KPrototypes, KRepresentatives

Lines = Iterator[list]
SECTIONS: dict[str, tuple[list[str], Callable[[], Lines]]] = {}
QUICK_SECTIONS = ("large", "small", "frames", "predict", "prototypes", "command", "files")
is_quick = False
HEADLINE = Shape(1_000_000, 30, 16)
KMODES_HEADER = [
    "Table",
    "KModes",
    "kluster-fudge",
    "Speed-up",
    "Cost, ours ÷ theirs",
    "MB, ours",
    "MB, theirs",
]


def section(*header: str) -> Callable:
    return lambda function: SECTIONS.setdefault(function.__name__, (list(header), function))


def ours(Estimator: type, k: int, X, **parameters) -> Measured:
    return warmed(lambda: Estimator(k, **{"random_state": 0, "n_jobs": 2} | parameters).fit(X))


def peer(fit: Callable, X) -> Measured:
    fit(X[:2000])
    return measure(partial(fit, X))


def fudge(k: int, X: np.ndarray) -> np.ndarray:
    model = kluster_fudge.KModes(k, n_init=1, init_method="cao", n_jobs=2)
    model.fit(X)
    return model.labels


def faster_kmodes(k: int, X: np.ndarray) -> FasterKModes:
    model = FasterKModes(n_clusters=k, n_init=1, init="cao", n_jobs=2, print_log=False)
    model.fit(X)
    return model


def against_fudge(*shapes: Shape) -> Lines:
    for shape in shapes:
        if shape.public and not DATA.is_dir():
            continue
        X = shape.codes()
        mine, theirs = ours(KModes, shape.k, X), peer(partial(fudge, shape.k), X)
        cost = mismatches(X, mine.result.labels_) / mismatches(X, theirs.result)
        yield [
            shape,
            mine,
            theirs,
            ratio(theirs, mine),
            f"{cost:.3f}",
            *(f"{m.megabytes:.0f}" for m in (mine, theirs)),
        ]


@section(*KMODES_HEADER)
def large() -> Lines:
    return against_fudge(
        HEADLINE,
        Shape(500_000, 20, 8),
        Shape(1_000_000, 30, 2),
        Shape(500_000, 30, 50),
        Shape(1_000_000, 30, 8, noise=0.7),
        Shape(1_000_000, 30, 8, 2),
        Shape(1_000_000, 20, 8, 50, skew=1.5),
        Shape(1_000_000, 20, 8, n_distinct=5000),
        Shape(2_000_000, 5, 4),
        Shape(1_000_000, 22, 8, noise=0.1, public="mushroom"),
        Shape(500_000, 60, 3, noise=0.1, public="splice"),
        Shape(500_000, 35, 10, noise=0.1, public="soybean-large"),
        Shape(500_000, 36, 8, noise=0.1, public="kr-vs-kp"),
        Shape(500_000, 8, 8, noise=0.1, public="adult"),
    )


@section(*KMODES_HEADER)
def extreme() -> Lines:
    return against_fudge(
        Shape(10_000_000, 10, 8),
        Shape(100_000, 30, 200),
        Shape(20_000, 1000, 8),
        Shape(200_000, 10, 8, 10_000),
    )


@section(*KMODES_HEADER)
def small() -> Lines:
    return against_fudge(
        Shape(50, 10, 3),
        Shape(1000, 20, 5),
        Shape(10_000, 20, 8),
        Shape(100_000, 20, 8),
        Shape(47, 35, 4, noise=0, public="soybean-small"),
        Shape(683, 35, 19, noise=0, public="soybean-large"),
        Shape(1000, 22, 4, noise=0, public="mushroom"),
        Shape(8124, 22, 2, noise=0, public="mushroom"),
        Shape(48_842, 8, 8, noise=0, public="adult"),
    )


@section("Table", "KModes", "KPrototypes", "KRepresentatives", "ChainKModes")
def limits() -> Lines:
    for shape in (Shape(500, 10_000, 4), Shape(20_000, 12, 1000)):
        X = shape.codes()
        yield [shape, *(ours(E, shape.k, X) for E in (KModes, KPrototypes, KRepresentatives, ChainKModes))]


@section("100,000 × 20, k = 8", "KModes fit", "kmodes", "Speed-up", "Cost, ours ÷ theirs", "KModes predict")
def frames() -> Lines:
    shape = Shape(100_000, 20, 8)
    text, codes = shape.text(), shape.codes()
    theirs = peer(lambda X: kmodes.kmodes.KModes(8, n_init=1).fit(X), text)
    inputs = {
        "pandas text": text,
        "pandas objects": text.astype(object),
        "pandas categorical": text.astype("category"),
        "pandas text, 10% blank": text.mask(np.random.default_rng(0).random(text.shape) < 0.1),
        "polars text": pl.from_pandas(text),
        "pyarrow text": pa.table(text),
        "NumPy int64": codes.astype(np.int64),
    }
    for name, X in inputs.items():
        mine = ours(KModes, 8, X)
        cost = mismatches(codes, mine.result.labels_) / mismatches(codes, theirs.result.labels_)
        versus = [theirs, ratio(theirs, mine), f"{cost:.3f}"] if "blank" not in name else [""] * 3
        yield [name, mine, *versus, warmed(partial(mine.result.predict, X))]


@section("Table", "KModes predict", "fasterkmodes", "Speed-up")
def predict() -> Lines:
    for shape in (
        HEADLINE,
        Shape(500_000, 20, 8),
        Shape(1_000_000, 30, 2),
        Shape(500_000, 30, 50),
        Shape(1000, 20, 5),
    ):
        X = shape.codes()
        models = KModes(shape.k, n_jobs=2).fit(X), faster_kmodes(shape.k, X[:20_000])
        mine, theirs = (warmed(partial(model.predict, X)) for model in models)
        yield [shape, mine, theirs, ratio(theirs, mine)]


def one_hot_kmeans(k: int, frame: pd.DataFrame) -> np.ndarray:
    indicators = OneHotEncoder(sparse_output=False, dtype=np.float32).fit_transform(
        frame.select_dtypes("category")
    )
    numbers = StandardScaler().fit_transform(frame.select_dtypes(float).to_numpy(np.float32))
    return KMeans(k, n_init=1, random_state=0).fit_predict(np.hstack([indicators, numbers]))


def faster_kprototypes(k: int, frame: pd.DataFrame) -> np.ndarray:
    X, n_categorical = (
        np.ascontiguousarray(frame.astype(np.float32)),
        frame.select_dtypes("category").shape[1],
    )
    model = FasterKPrototypes(n_clusters=k, n_init=1, n_jobs=2, print_log=False, random_state=0)
    model.fit(X, list(range(n_categorical)))
    return model.predict(X)


def mixdist_kprototypes(k: int, frame: pd.DataFrame) -> np.ndarray:
    return mixdist.KPrototypes(k, n_init=1, random_state=0).fit(frame).labels_


@section("Table, a third of it numeric", "KPrototypes (ARI)", "one-hot KMeans", "fasterkmodes", "mixdist")
def prototypes() -> Lines:
    for shape in (Shape(1000, 12, 4), Shape(500_000, 15, 8), Shape(1_000_000, 30, 8)):
        frame, truth = shape.mixed(shape.n_columns // 3), shape.planted()[1]
        mine = ours(KPrototypes, shape.k, frame)
        line = [shape, f"{mine} ({adjusted_rand_score(truth, mine.result.labels_):.2f})"]
        for fit in (one_hot_kmeans, faster_kprototypes, mixdist_kprototypes):
            if is_quick and fit is not one_hot_kmeans and shape.n_rows > 1000:
                line.append("")
                continue
            theirs = peer(partial(fit, shape.k), frame)
            line.append(f"{theirs} ({adjusted_rand_score(truth, theirs.result):.2f}), {ratio(theirs, mine)}")
        yield line


@section(
    "Estimator", "Table", "fit", "fit, weighted", "predict", "describe", "save", "load", "kluster-fudge fit"
)
def estimators() -> Lines:
    for shape in (Shape(1000, 20, 5), Shape(1_000_000, 30, 8)):
        X, weights = shape.codes(), np.random.default_rng(0).random(shape.n_rows)
        theirs = peer(partial(fudge, shape.k), X)
        for Estimator in (KModes, KRepresentatives, ChainKModes, ChainMixture):
            fit = ours(Estimator, shape.k, X)
            weighted = measure(partial(Estimator(shape.k, random_state=0, n_jobs=2).fit, X, None, weights))
            calls = [partial(fit.result.predict, X), partial(fit.result.describe, X)]
            calls += [partial(fit.result.save, "model.json"), partial(chainmodes.load, "model.json")]
            yield [Estimator.__name__, shape, fit, weighted, *map(warmed, calls), theirs]


@section(
    "Estimator, 30 columns, k = 16",
    "1M rows",
    "10M rows",
    "Time",
    "Memory",
    "10M, one thread",
    "Second thread",
)
def scaling() -> Lines:
    large = Shape(10_000_000, 30, 16).codes()
    for Estimator in (KModes, ChainMixture):
        fits = [(2, large[:1_000_000]), (2, large), (1, large)]
        few, many, serial = (
            warmed(partial(Estimator(16, random_state=0, n_jobs=n).fit, X), 5) for n, X in fits
        )
        memory = f"{many.megabytes / few.megabytes:.1f}× ({few.megabytes:.0f} → {many.megabytes:.0f} MB)"
        yield [
            Estimator.__name__,
            few,
            many,
            f"{many.seconds / few.seconds:.1f}×",
            memory,
            serial,
            ratio(serial, many),
        ]


@section("Table", "Seeds of 20 that reach the planted modes")
def optimum() -> Lines:
    for shape in (
        HEADLINE,
        Shape(1_000_000, 30, 50),
        Shape(100_000, 20, 50, noise=0.45),
        Shape(100_000, 30, 200),
    ):
        X, _, modes = shape.planted()
        found = (KModes(shape.k, random_state=seed).fit(X).cluster_centroids_ for seed in range(20))
        yield [shape, sum(sorted(centres.tolist()) == sorted(modes.tolist()) for centres in found)]


@section("Work", "Time")
def explaining() -> Lines:
    frame = Shape(200_000, 15, 4).mixed(3)
    selection = warmed(partial(chainmodes.select_k, frame, random_state=0))
    yield ["select_k from 1 to 10, 200,000 × 15", selection]
    yield ["report, 200,000 × 15", warmed(partial(ChainMixture(4, random_state=0).fit(frame).report, frame))]
    if DATA.is_dir():
        soybean = public_table("soybean-small", 0)
        for method in ("classical", "improved", "krepresentatives", "refined", "chain"):
            run = partial(chainmodes.trials, soybean.frame, soybean.classes, 4, methods=method)
            run(runs=2)
            yield [f"1,000 soybean trials, {method}", measure(run)]


def process(*arguments: str, **environment: str) -> Callable[[], object]:
    command = [sys.executable, *arguments]
    # An installed package has its bytecode, so a checkout must be let to write it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    return partial(subprocess.run, command, check=True, capture_output=True, env=environment)


@section("Process, start included", "chainmodes", "polars reading and writing", "Ours ÷ polars")
def command() -> Lines:
    run = partial(process, "-m", "chainmodes")
    yield ["--help", warmed(run("--help")), "", ""]
    if DATA.is_dir():
        soybean = str(DATA / "tables" / "soybean-small.csv")
        for flags in ("", "-k 4", "-k 4 --method kmodes", "-k 4 --method chain"):
            fit = partial(run, "fit", soybean, "--ignore", "class", *flags.split())
            times = str(warmed(fit(), 3))
            if not (is_quick and flags):
                with tempfile.TemporaryDirectory() as empty:
                    times += f"; first run {measure(fit(NUMBA_CACHE_DIR=empty))}"
            yield [f"fit soybean-small {flags}", times, "", ""]
    fit = partial(run, "fit", str(Path(__file__).parents[1] / "examples" / "customers.csv"))
    with tempfile.TemporaryDirectory() as empty:
        yield [
            "fit customers",
            f"{warmed(fit(), 3)}; first run {measure(fit(NUMBA_CACHE_DIR=empty))}",
            "",
            "",
        ]


@section("Process, on a generated table", "chainmodes")
def awkward() -> Lines:
    plain, rng = Shape(100_000, 12, 4).text(), np.random.default_rng(0)
    shops = np.char.add("shop ", rng.integers(40_000, size=len(plain)).astype(str))
    tables = {
        "100,000 × 12 --report r.html": plain,
        "the same with 40,000 levels --report r.html": plain.assign(shop=shops),
        "500 × 1,000 numbers": Shape(500, 1000, 4).mixed(1000).round(3),
        "500 × 10,000 --method chain": (wide := Shape(500, 10_000, 4).text()),
        "500 × 10,000 --method chain -k 4": wide,
        "20,000 × 12 -k 1000": Shape(20_000, 12, 1000).text(),
    }
    for title, table in tables.items():
        table.to_csv("in.csv", index=False)
        _, dash, flags = title.partition(" -")
        yield [title, warmed(process("-m", "chainmodes", "fit", "in.csv", *(dash + flags).split()))]


@section(*SECTIONS["command"][0])
def files() -> Lines:
    frame = pl.from_pandas(Shape(1_000_000, 30, 8).text())
    for suffix in ("csv", "parquet"):
        getattr(frame, f"write_{suffix}")(f"in.{suffix}")
        mine = warmed(
            process("-m", "chainmodes", *f"fit in.{suffix} -k 8 --method kmodes --out out.{suffix}".split()),
            6,
        )
        theirs = warmed(
            process("-c", f"import polars; polars.read_{suffix}('in.{suffix}').write_{suffix}('out')"), 3
        )
        yield [f"1M × 30 text, {suffix} to labelled {suffix}", mine, theirs, ratio(mine, theirs)]


def draw_chart(lines: list[list], path: Path) -> None:
    """Both fit times of each k-modes line."""
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8.5, 0.34 * len(lines) + 1), layout="constrained")
    at, (mine, theirs) = -np.arange(len(lines)), ([line[j].seconds for line in lines] for j in (1, 2))
    axes.hlines(at, mine, theirs, color="0.8")
    axes.plot(mine, at, "o", color="#0072B2", label="chainmodes KModes, defaults")
    axes.plot(theirs, at, "s", color="#D55E00", label="kluster-fudge, one start")
    for y, line in zip(at, lines, strict=True):
        axes.text((line[1].seconds * line[2].seconds) ** 0.5, y, line[3], ha="center", va="bottom", size=9)
    axes.set(xscale="log", xlabel="seconds per fit", yticks=at, yticklabels=[str(line[0]) for line in lines])
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", help=f"some of: {' '.join(SECTIONS)}")
    parser.add_argument(
        "--chart", type=lambda path: Path(path).resolve(), help="draw the section `large` here"
    )
    parser.add_argument("--quick", action="store_true", help=f"by default: {' '.join(QUICK_SECTIONS)}")
    args = parser.parse_args()
    global is_quick
    is_quick, measuring.patience = args.quick, 0.3 if args.quick else 1.0
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in args.sections or (QUICK_SECTIONS if is_quick else SECTIONS):
            header, run = SECTIONS[name]
            lines = list(run())
            print(f"### {name}\n\n{markdown(header, lines)}\n", flush=True)
            if args.chart and name == "large":
                draw_chart(lines, args.chart)


if __name__ == "__main__":
    main()

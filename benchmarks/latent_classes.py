"""Latent class analysis: against the polca package on real tables, and the coverage of its intervals.

python benchmarks/latent_classes.py race --polca-python PYTHON    # one that has polca, so 3.12 or later
python benchmarks/latent_classes.py coverage
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from measuring import duration, markdown

from chainmodes import LatentClassAnalysis

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from survey import COEFFICIENTS, ITEMS, RISKS, SCORES, chances, survey, true_order, yes_table  # noqa: E402

DATA = Path(os.environ.get("CHAINMODES_DATA", ROOT.parent / "shared" / "data"))
RACES = [
    ("german-credit.csv", 3),
    ("gss82.csv", 3),
    ("splice.csv", 3),
    ("kr-vs-kp.csv", 4),
    ("mushroom.csv", 2),
    ("mushroom.csv", 5),
    ("adult.csv.gz", 3),
]
N_SEEDS = 5


def codes_of(name: str) -> pd.DataFrame:
    """A table's categories as codes from 1. A blank is a level, since polca would drop its row."""
    if name == "gss82.csv":
        frame = pd.read_csv(DATA / "published" / name)
        frame = frame.loc[frame.index.repeat(frame.pop("count"))]
    else:
        numeric = json.loads((DATA / "tables" / "index.json").read_text())[name]["numeric_columns"]
        frame = pd.read_csv(DATA / "tables" / name, dtype=str, keep_default_na=False)
        frame = frame.drop(columns=["class", *numeric])
    varied = [column for _, column in frame.items() if column.nunique() > 1]
    return pd.DataFrame({f"q{j}": pd.factorize(column, sort=True)[0] + 1 for j, column in enumerate(varied)})


def race(python: str, clock: str) -> str:
    now, lines = time.process_time if clock == "cpu" else time.perf_counter, []
    for name, k in RACES:
        frame = codes_of(name)
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := f"{folder}/codes.csv", index=False)
            command = [python, str(Path(__file__).with_name("polca_peer.py")), path, str(k)]
            peer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        seconds, leads = [], []
        for seed in [0, *range(N_SEEDS)]:
            started = now()
            model = LatentClassAnalysis(k, categorical=list(frame), random_state=seed).fit(frame)
            seconds.append(now() - started)
            leads.append(model.log_likelihood_ - peer["best"])
        ours = median(seconds[1:])
        lines.append(
            [
                name.partition(".")[0],
                "{:,} × {}".format(*frame.shape),
                k,
                duration(peer[clock]),
                duration(ours),
                f"{peer[clock] / ours:.0f}×",
                f"{peer['best']:,.2f}",
                f"{min(leads):+.3f} to {max(leads):+.3f}",
            ]
        )
    header = ["table", "size", "k", "polca, 10 starts", "ours", "ratio", "its log-likelihood", "our lead"]
    return markdown(header, lines)


def coverage(n_samples: int, sharpness: float, weight: str | None) -> dict[str, np.ndarray]:
    """For each kind of estimate, how often each parameter's 95% interval holds its true value."""
    hits, entropies = defaultdict(list), []
    people = survey(1_000_000, seed=10**6)
    odds = np.exp(
        np.column_stack([np.ones(len(people)), people["x"], people["group"] == "b"]) @ COEFFICIENTS.T
    )
    shares = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)

    def check(name: str, estimates: np.ndarray, errors: np.ndarray, truth: np.ndarray) -> None:
        hits[name].append(np.ravel(np.abs(estimates - truth) <= 1.96 * errors))

    def check_logit(name: str, table: pd.DataFrame, order: np.ndarray) -> None:
        lines = table.set_index("cluster").loc[order[1:]]
        check(name, lines["coefficient"].to_numpy(), lines["se"].to_numpy(), COEFFICIENTS[1:].ravel())

    for seed in range(n_samples):
        frame, given = survey(1000, seed, sharpness, blanks=0.05), {"survey_weight": weight}
        plain = LatentClassAnalysis(3, use=ITEMS, random_state=0).fit(frame, **given)
        order = true_order(yes_table(plain))
        entropies.append(plain.entropy_)
        check("probabilities", yes_table(plain)[order], yes_table(plain, "se")[order], chances(sharpness))
        check("shares", *plain.class_shares_[["share", "se"]].to_numpy()[order].T, shares)
        effects = plain.covariate_effects(frame, ["x", "group"], reference=order[0])
        check_logit("three-step covariates", effects, order)
        outcomes = plain.distal_outcomes(frame, ["score", "ill"]).query("level != 'no'")
        lines = outcomes[["estimate", "se"]].to_numpy().reshape(2, 3, 2)[:, order]
        check("distal outcomes", lines[..., 0], lines[..., 1], np.array([SCORES, RISKS]))
        joint = LatentClassAnalysis(3, use=ITEMS, covariates=["x", "group"], random_state=0).fit(
            frame, **given
        )
        order = true_order(yes_table(joint))
        check_logit("one-step covariates", joint.odds_ratios(order[0]), order)
    return {"entropy": np.array(entropies)} | {name: np.mean(each, axis=0) for name, each in hits.items()}


def coverages(n_samples: int, sharpness: float) -> str:
    lines = []
    for weight in (None, "weight"):
        found = coverage(n_samples, sharpness, weight)
        entropy = f"{found.pop('entropy').mean():.2f}"
        ranges = [f"{each.mean():.1%} ({each.min():.1%} to {each.max():.1%})" for each in found.values()]
        lines.append(["survey" if weight else "none", entropy, *ranges])
    return markdown(["weights", "entropy", *found], lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("race", "coverage"))
    parser.add_argument("--polca-python", default=sys.executable)
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall")
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument(
        "--sharpness", type=float, default=0.8, help="the probability of a class's usual answer"
    )
    args = parser.parse_args()
    print(
        race(args.polca_python, args.clock)
        if args.part == "race"
        else coverages(args.samples, args.sharpness)
    )

"""Tables and typing tools: false marks, and agreement on fresh rows.

python benchmarks/handover.py [marks] [agreement]

Every table is generated, except that `agreement` also halves some public ones if they are at hand.
"""

import os
import runpy
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from chainmodes import ChainKModes, ChainMixture, KModes, KPrototypes, KRepresentatives, read_table

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CHAINMODES_DATA", ROOT.parent / "shared" / "data"))
PUBLIC = {"suite/ipsos-attitudes.csv.gz": 5, "raw/thanksgiving-poll.csv": 4, "raw/credit-g.arff": 4}
WORDS = np.array(["north", "south", "east", "west", "centre"])


def marks(n_tables: int = 400) -> None:
    print("Share of tables with any mark on 12 shuffled profile columns (stated: 5%)")
    rng = np.random.default_rng(0)
    for n_rows in (200, 2000):
        frame = pd.DataFrame({"group": rng.choice(WORDS[:4], n_rows, p=[0.5, 0.25, 0.17, 0.08])})
        model = KModes(4, random_state=0).fit(frame)
        kinds = {
            "even levels": partial(rng.choice, WORDS, n_rows),
            "rare levels": partial(rng.choice, WORDS, n_rows, p=[0.8, 0.12, 0.05, 0.02, 0.01]),
            "normal": partial(rng.normal, size=n_rows),
            "lognormal": partial(rng.lognormal, size=n_rows),
        }
        for kind, draw in kinds.items():
            columns, rates = {f"p{j}": draw() for j in range(12)}, []
            for weights in (None, rng.lognormal(0, 0.6, n_rows)):
                n_marked = 0
                for _ in range(n_tables):
                    shuffled = frame.assign(
                        **{name: rng.permutation(cells) for name, cells in columns.items()}
                    )
                    tables = model.crosstab(shuffled, profile=list(columns), survey_weight=weights)
                    n_marked += tables.loc[~tables["fitted"], ["mark", "mean_mark"]].any(axis=None)
                rates.append(n_marked / n_tables)
            print(f"{n_rows:6,} rows, {kind:12} {rates[0]:6.1%}, weighted {rates[1]:6.1%}", flush=True)


def agreement() -> None:
    print("Agreement with the model: claimed, and then found on fresh rows")
    make_columns = runpy.run_path(str(ROOT / "examples" / "make_customers.py"))["make_columns"]
    with tempfile.TemporaryDirectory() as folder:
        batches = (pd.DataFrame(make_columns(np.random.default_rng(seed))) for seed in range(1, 6))
        pd.concat(batches).to_csv(Path(folder, "fresh.csv"), index=False)
        cases = {
            "customers": (
                read_table(ROOT / "examples/customers.csv"),
                read_table(Path(folder, "fresh.csv")),
                4,
            )
        }
    for path, k in PUBLIC.items():
        if (DATA / path).exists():
            frame = (
                read_table(DATA / path).drop("class", strict=False).sample(fraction=1, shuffle=True, seed=0)
            )
            cases[Path(path).name] = (frame[::2], frame[1::2], k)
    for name, (frame, fresh, k) in cases.items():
        for estimator in (ChainMixture, ChainKModes, KModes, KPrototypes, KRepresentatives):
            model, figures = estimator(k, random_state=0).fit(frame), []
            for size in (8, None):
                tool = model.typing_tool(frame, size)
                found = np.mean(tool.predict(fresh) == model.predict(fresh))
                figures.append(f"{size or 'all'}: {tool.agreement:6.1%} {found:6.1%}")
            print(f"{name:24} {estimator.__name__:17}", *figures, sep="   ", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ("marks", "agreement"):
        {"marks": marks, "agreement": agreement}[part]()

"""Generate customers.csv: 600 made-up customers of a grocer, in four segments.

python examples/make_customers.py
"""

import csv
from pathlib import Path

import numpy as np

N_ROWS = 600
BLANK_SHARE = 0.02
SEGMENT_SHARES = {"families": 0.34, "professionals": 0.28, "pensioners": 0.22, "students": 0.16}

# For each column: its levels, and their odds in each segment.
CATEGORIES = {
    "household": (
        ["With children", "Couple", "Single", "Flatshare"],
        [[85, 10, 4, 1], [6, 45, 43, 6], [2, 55, 42, 1], [1, 6, 23, 70]],
    ),
    "channel": (
        ["Superstore", "Delivery app", "High street", "Click and collect"],
        [[58, 6, 4, 32], [5, 76, 9, 10], [18, 2, 78, 2], [14, 30, 52, 4]],
    ),
    "top_aisle": (
        ["Baby and cereals", "Ready meals", "Fresh produce", "Snacks and drinks"],
        [[66, 8, 18, 8], [2, 64, 26, 8], [2, 10, 84, 4], [2, 18, 5, 75]],
    ),
    "shops_in": (
        ["Mornings", "Evenings", "Weekends", "Late nights"],
        [[12, 14, 72, 2], [4, 74, 14, 8], [84, 4, 11, 1], [3, 25, 12, 60]],
    ),
    "pays_by": (["Card", "Phone", "Cash"], [[78, 17, 5], [28, 71, 1], [42, 2, 56], [25, 68, 7]]),
    "uses_coupons": (["yes", "no"], [[75, 25], [10, 90], [62, 38], [40, 60]]),
    "region": (["North", "South", "East", "West"], [[1, 1, 1, 1]] * 4),
}
# For each column: its median in each segment, the spread of its logarithm, and its decimals.
NUMBERS = {
    "age": ([40, 33, 71, 22], [0.14, 0.16, 0.08, 0.09], 0),
    "basket": ([92, 46, 24, 13], [0.3] * 4, 2),
    "visits_per_year": ([55, 80, 150, 105], [0.3] * 4, 0),
}


def make_columns(rng: np.random.Generator) -> dict[str, list[str]]:
    segments = rng.choice(len(SEGMENT_SHARES), N_ROWS, p=list(SEGMENT_SHARES.values()))
    columns = {}
    for name, (levels, odds) in CATEGORIES.items():
        columns[name] = [rng.choice(levels, p=np.divide(odds[s], sum(odds[s]))) for s in segments]
    for name, (medians, spreads, decimals) in NUMBERS.items():
        values = rng.lognormal(np.log(medians)[segments], np.array(spreads)[segments])
        columns[name] = [f"{value:.{decimals}f}" for value in values]
    blanked = {
        name: np.where(rng.random(N_ROWS) < BLANK_SHARE, "", cells).tolist()
        for name, cells in columns.items()
    }
    return {"customer_id": [f"C{number:04}" for number in range(1, N_ROWS + 1)], **blanked}


if __name__ == "__main__":
    columns = make_columns(np.random.default_rng(0))
    with Path(__file__).with_name("customers.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])

"""Generated tables with known clusters, one family for each way in which real tables are awkward.

The benchmark reports `REPORTED_SEEDS`. Tune on any other seeds, never on these.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

REPORTED_SEEDS = (1001, 1002, 1003)

Columns = list[np.ndarray]
Family = Callable[[Generator], tuple[Columns, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Case:
    """A table and its true classes. Float columns are numbers; all others are categories."""

    frame: pd.DataFrame
    classes: np.ndarray

    @property
    def n_classes(self) -> int:
        return len(np.unique(self.classes))

    @property
    def numeric(self) -> list[str]:
        return list(self.frame.select_dtypes("float").columns)


def generate(family: Family, seed: int) -> Case:
    columns, classes = family(np.random.default_rng(seed))
    return Case(pd.DataFrame({f"c{j}": column for j, column in enumerate(columns)}), classes)


# Building blocks


def draw_classes(rng: Generator, n_rows: int, sizes: list[float]) -> np.ndarray:
    return rng.choice(len(sizes), n_rows, p=np.divide(sizes, sum(sizes)))


def as_text(codes: np.ndarray) -> np.ndarray:
    return np.array([f"v{code}" for code in range(codes.max() + 1)], dtype=object)[codes]


def draw_levels(rng: Generator, frequencies: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """One level per row, from the row of `frequencies` that belongs to its class."""
    cumulative = frequencies.cumsum(axis=1)[classes, :-1]
    return as_text((rng.random((len(classes), 1)) > cumulative).sum(axis=1))


def categories(
    rng: Generator, classes: np.ndarray, n_columns: int, levels: tuple[int, int] = (2, 6), alike: float = 1.0
) -> Columns:
    """Columns with random frequencies for each class; the larger `alike`, the less the classes differ."""
    return [
        draw_levels(rng, rng.dirichlet(np.full(n_levels, alike), classes.max() + 1), classes)
        for n_levels in rng.integers(levels[0], levels[1] + 1, n_columns)
    ]


def noise(rng: Generator, n_rows: int, n_columns: int) -> Columns:
    return categories(rng, np.zeros(n_rows, dtype=int), n_columns, alike=3.0)


def normals(
    rng: Generator, classes: np.ndarray, n_columns: int, apart: float, uneven: float = 0.0
) -> Columns:
    """Normal columns whose class means have deviation `apart`; `uneven` varies the classes' spreads."""
    shape = (n_columns, classes.max() + 1)
    means, spreads = rng.normal(0, apart, shape), rng.lognormal(0, uneven, shape)
    return list(rng.normal(means[:, classes], spreads[:, classes]))


def redrawn(rng: Generator, column: np.ndarray, share: float) -> np.ndarray:
    return np.where(rng.random(len(column)) < share, rng.permutation(column), column)


# Categorical families


def plain(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 2000, [1, 1, 1, 1])
    return categories(rng, classes, 12), classes


def few_rows(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 120, [1, 1, 1])
    return categories(rng, classes, 20, alike=1.5), classes


def unequal_sizes(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 2000, [60, 25, 10, 5])
    return categories(rng, classes, 14), classes


def rare_clusters(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 3000, [50, 30, 17, 2, 1])
    return categories(rng, classes, 20, alike=0.7), classes


def noise_columns(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 1000, [1, 1, 1])
    return categories(rng, classes, 8, alike=0.8) + noise(rng, 1000, 60), classes


def duplicated_columns(rng: Generator) -> tuple[Columns, np.ndarray]:
    """Two columns that say nothing of the classes, each recorded three times with a few slips."""
    classes = draw_classes(rng, 2000, [1, 1, 1])
    copies = [redrawn(rng, column, share) for column in noise(rng, 2000, 2) for share in (0, 0, 0.05)]
    return categories(rng, classes, 12) + copies, classes


def blanks(rng: Generator) -> tuple[Columns, np.ndarray]:
    """A quarter of the cells are blank, and some rows have far more blanks than others."""
    classes = draw_classes(rng, 2000, [1, 1, 1, 1])
    share = rng.beta(1, 3, 2000)
    return [np.where(rng.random(2000) < share, None, c) for c in categories(rng, classes, 18)], classes


def many_levels(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 2000, [1, 1, 1, 1])
    return categories(rng, classes, 7, levels=(20, 150), alike=0.6), classes


def many_clusters(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 3000, list(rng.uniform(1, 4, 30)))
    return categories(rng, classes, 20, alike=0.5), classes


def wide(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 500, [1, 1, 1, 1])
    return categories(rng, classes, 50, alike=3.0) + noise(rng, 500, 950), classes


def survey(rng: Generator) -> tuple[Columns, np.ndarray]:
    """Five-point items, on which some respondents of every class lean toward agreeing."""
    classes = draw_classes(rng, 800, [4, 3, 2, 1])
    leaning = rng.normal(0, 0.4, 800)
    opinions = normals(rng, classes, 15, apart=0.7)
    return [np.digitize(opinion + leaning, [-1.5, -0.5, 0.5, 1.5]) + 1 for opinion in opinions], classes


def response_styles(rng: Generator, lean: float, stretch: float) -> tuple[Columns, np.ndarray]:
    """Seven-point items, on which people differ in how high they rate, or in how far toward the ends."""
    classes = draw_classes(rng, 1500, [1, 1, 1])
    opinions = np.array(normals(rng, classes, 16, apart=0.8))
    ratings = 4 + opinions * np.exp(stretch * rng.normal(size=1500)) + lean * rng.normal(size=1500)
    return list(np.rint(ratings).clip(1, 7).astype(int)), classes


# Families with numbers


def skew(rng: Generator) -> tuple[Columns, np.ndarray]:
    """Amounts with long tails, amounts that are mostly zero, and counts."""
    classes = draw_classes(rng, 2000, [3, 2, 1])
    amounts = [np.exp(column) for column in normals(rng, classes, 5, apart=1.0)]
    for amount in amounts[3:]:
        amount[rng.random(2000) < rng.uniform(0.3, 0.9, 3)[classes]] = 0
    counts = [rng.poisson(rng.lognormal(0.5, 0.7, 3)[classes]).astype(float) for _ in range(2)]
    return amounts + counts + categories(rng, classes, 4, alike=2.0), classes


def separated_numbers(rng: Generator) -> tuple[Columns, np.ndarray]:
    """Clusters of unequal size that stand apart on two numbers, beside weak categories."""
    classes = draw_classes(rng, 1500, [70, 20, 7, 3])
    return normals(rng, classes, 2, apart=6.0) + categories(rng, classes, 5, alike=5.0), classes


def overlapping_numbers(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 600, [3, 2, 1])
    return normals(rng, classes, 6, apart=0.8, uneven=0.25) + categories(rng, classes, 5, alike=2.0), classes


def blobs(rng: Generator) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 1000, [1] * 6)
    return normals(rng, classes, 5, apart=2.0), classes


def outliers(rng: Generator) -> tuple[Columns, np.ndarray]:
    """One number in a hundred was entered a hundred times too large."""
    classes = draw_classes(rng, 1500, [2, 2, 1])
    numbers = [c * np.where(rng.random(1500) < 0.01, 100, 1) for c in normals(rng, classes, 5, apart=1.3)]
    return numbers + categories(rng, classes, 3, alike=2.0), classes


def correlated_numbers(rng: Generator) -> tuple[Columns, np.ndarray]:
    """Measurements that grow together within every class, as those of a body do."""
    classes = draw_classes(rng, 1000, [1, 1, 1])
    size = rng.normal(0, 1, 1000)
    numbers = [column + size for column in normals(rng, classes, 6, apart=1.5)]
    return numbers + categories(rng, classes, 3, alike=2.0), classes


# Clusters beside a dependence that has nothing to do with them


def incomes(rng: Generator, n_rows: int) -> Columns:
    """One amount, four years running."""
    wealth = rng.normal(size=n_rows)
    return [np.exp(9 + 0.7 * wealth + rng.normal(0, 0.1, n_rows)) for _ in range(4)]


def addresses(rng: Generator, n_rows: int) -> Columns:
    """A street, its town and its shire."""
    street = rng.integers(480, size=n_rows)
    return [as_text(street // size) for size in (1, 8, 80)]


def follow_ups(rng: Generator, n_rows: int) -> Columns:
    """Six questions that half of the people were spared."""
    is_asked = rng.random(n_rows) < 0.5
    return [as_text(is_asked * rng.integers(1, 4, n_rows)) for _ in range(6)]


def beside(rng: Generator, more: Callable[[Generator, int], Columns]) -> tuple[Columns, np.ndarray]:
    classes = draw_classes(rng, 2000, [1, 1, 1])
    return categories(rng, classes, 9, alike=0.7) + more(rng, 2000), classes


def proportions(rng: Generator) -> tuple[Columns, np.ndarray]:
    """Classes that differ in shape, while every measurement grows with size."""
    classes = draw_classes(rng, 1500, [1, 1, 1])
    size = rng.normal(3, 0.3, 1500)
    return [np.exp(size + 0.04 * column) for column in normals(rng, classes, 6, apart=2.0)], classes


# Clusters that differ only in how columns go together


def association(
    rng: Generator, n_classes: int, n_levels: int, n_rows: int = 3000, n_noise: int = 0, shuffle: bool = False
) -> tuple[Columns, np.ndarray]:
    """Six pairs of uniform columns; each class maps the first of a pair to the second in its own way."""
    classes = draw_classes(rng, n_rows, [1] * n_classes)
    columns = []
    for _ in range(6):
        first = rng.integers(n_levels, size=n_rows)
        maps = np.array([rng.permutation(n_levels) for _ in range(n_classes)])
        columns += [as_text(first), as_text(redrawn(rng, maps[classes, first], 0.1))]
    columns += noise(rng, n_rows, n_noise)
    return [columns[j] for j in rng.permutation(len(columns))] if shuffle else columns, classes


FAMILIES: dict[str, Family] = {
    family.__name__.replace("_", " "): family
    for family in (
        plain,
        few_rows,
        unequal_sizes,
        rare_clusters,
        noise_columns,
        duplicated_columns,
        blanks,
        many_levels,
        many_clusters,
        wide,
        survey,
        skew,
        separated_numbers,
        overlapping_numbers,
        blobs,
        outliers,
        correlated_numbers,
    )
}

DISTRACTIONS: dict[str, Family] = {
    **{
        more.__name__.replace("_", "-"): partial(beside, more=more)
        for more in (incomes, addresses, follow_ups)
    },
    "people who agree": partial(response_styles, lean=1.0, stretch=0.0),
    "people who use the ends": partial(response_styles, lean=0.0, stretch=0.6),
    "proportions": proportions,
}

ASSOCIATIONS: dict[str, Family] = {
    f"k={k}, {n_levels} levels{variant}": partial(association, n_classes=k, n_levels=n_levels, **options)
    for variant, options in {
        "": {},
        ", 20 noise columns, shuffled": {"n_noise": 20, "shuffle": True},
        ", 100,000 rows": {"n_rows": 100_000},
    }.items()
    for k, n_levels in ((2, 3), (3, 4), (5, 5))
}


# Raw exports

_AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"], object)
_AGES = np.array(["Under 25", "25-34", "35-49", "50-64", "65+"], object)
_CHOICES = np.array(["Baking", "Chess", "Cycling", "Hiking", "Reading"], object)


def raw_export(rng: Generator, n_rows: int, n_blocks: int) -> pd.DataFrame:
    """Four classes as a survey tool would save them: ten columns on each person, and blocks of 30 answers.

    The classes differ in the first block and every third after it, so a wide table has its share of noise.
    """
    classes = draw_classes(rng, n_rows, [4, 3, 2, 1])
    age, spend = normals(rng, classes, 2, apart=0.5)
    columns = {
        "respondent_id": 10**9 + rng.permutation(n_rows),
        "email": [f"person{i}@example.com" for i in range(n_rows)],
        "started": np.datetime64("2026-01-01") + rng.integers(90, size=n_rows),
        "weight": rng.lognormal(-0.1, 0.45, n_rows).round(4),
        "count": rng.integers(1, 4, n_rows),
        "postcode": as_text(rng.integers(n_rows // 5, size=n_rows)),
        "age": (45 + 12 * age).round().clip(18),
        "spend": np.exp(4 + spend).round(2),
        **dict(zip(("region", "channel"), categories(rng, classes, 2, (4, 6), alike=8.0), strict=True)),
    }
    for block in range(n_blocks):
        answers = _answers(rng, classes * (block % 3 == 0))
        columns |= {f"b{block}{name}": column for name, column in answers.items()}
    return pd.DataFrame(columns)


def _answers(rng: Generator, classes: np.ndarray) -> dict[str, np.ndarray]:
    def named(stem: str, columns: Columns) -> dict[str, np.ndarray]:
        return {f"{stem}{j}": column for j, column in enumerate(columns, 1)}

    def scales(words: np.ndarray, n_columns: int) -> Columns:
        return [words[np.digitize(c, [-1.5, -0.5, 0.5, 1.5])] for c in normals(rng, classes, n_columns, 0.6)]

    def with_some(blank: object, columns: Columns) -> Columns:
        return [np.where(rng.random(len(classes)) < 0.03, blank, column) for column in columns]

    income, height, visits = normals(rng, classes, 3, apart=0.6)
    ticks = np.array(normals(rng, classes, 10, apart=0.6)) > 0.3
    lists = np.array([";".join(_CHOICES[[n >> j & 1 == 1 for j in range(5)]]) for n in range(32)], object)
    job, is_asked = rng.integers(3, size=len(classes)), rng.random(len(classes)) < 0.7
    return {
        **named("_rating", with_some("Don't know", scales(_AGREEMENT, 8))),
        **named("_item", with_some("N/A", categories(rng, classes, 6, (2, 5), alike=2.0))),
        **named(
            "_follow", [np.where(is_asked, c, "No service") for c in categories(rng, classes, 3, (2, 3))]
        ),
        **named("Q1_", [np.where(is_ticked, "x", None) for is_ticked in ticks[:5]]),
        **{f"_job_{name}": (job == j).astype(int) for j, name in enumerate(("clerk", "cook", "nurse"))},
        "_hobbies": lists[2 ** np.arange(5) @ ticks[5:]],
        "_band": scales(_AGES, 1)[0],
        "_income": np.array([f"${amount:,.0f}" for amount in np.exp(10.5 + income / 2)], object),
        "_height": np.array([f"{cm:.0f} cm" for cm in 170 + 8 * height], object),
        "_visits": with_some(-99, [np.exp(2.5 + visits / 2).round()])[0],
    }

"""A whole default ChainMixture fit against a single start of a peer, on generated tables. Prints Markdown."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from generated import REPORTED_SEEDS, categories, draw_classes
from measuring import markdown
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import OneHotEncoder
from stepmix.stepmix import StepMix

from chainmodes import ChainMixture

Fitter = Callable[[np.ndarray, int], np.ndarray]
OVERLAPS = {"apart": 0.5, "overlapping": 2.0}


def chain_mixture(X: np.ndarray, k: int) -> np.ndarray:
    return ChainMixture(k, random_state=0).fit_predict(X)


def stepmix(X: np.ndarray, k: int) -> np.ndarray:
    return StepMix(k, measurement="categorical", random_state=0, progress_bar=0).fit(X).predict(X)


def one_hot_kmeans(X: np.ndarray, k: int) -> np.ndarray:
    indicators = OneHotEncoder(sparse_output=False, dtype=np.float32).fit_transform(X)
    return KMeans(k, n_init=1, random_state=0).fit_predict(indicators)


def compare(n_rows: int, n_columns: int, k: int, clusters: str, peer: Fitter) -> list[str]:
    rng = np.random.default_rng(REPORTED_SEEDS[0])
    classes = draw_classes(rng, n_rows, [1] * k)
    columns = categories(rng, classes, n_columns, alike=OVERLAPS[clusters])
    X = np.column_stack([pd.factorize(column)[0] for column in columns])
    seconds, cells = [], [f"{n_rows:,} × {n_columns}, k = {k}, {clusters}", peer.__name__.replace("_", " ")]
    for fitter in (chain_mixture, peer):
        fitter(X[:2000], k)  # compiles and imports
        started = time.perf_counter()
        labels = fitter(X, k)
        seconds.append(time.perf_counter() - started)
        cells.append(f"{seconds[-1]:.2f} ({adjusted_rand_score(classes, labels):.2f})")
    return [*cells, f"{seconds[1] / seconds[0]:.1f}×"]


if __name__ == "__main__":
    lines = [compare(50_000, 15, 4, clusters, stepmix) for clusters in OVERLAPS]
    lines += [compare(1_000_000, 30, 8, clusters, one_hot_kmeans) for clusters in OVERLAPS]
    print(markdown(["Table", "Peer", "ChainMixture, s (ARI)", "Peer, s (ARI)", "Speed-up"], lines))

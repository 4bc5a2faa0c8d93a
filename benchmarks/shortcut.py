"""What an analyst would write without chainmodes: one-hot codes, KMeans, and the best silhouette.

python benchmarks/shortcut.py FILE OUT
"""

import sys

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

table = pd.read_csv(sys.argv[1])
numbers = table.select_dtypes("number")
standardised = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
X = pd.get_dummies(table.drop(columns=numbers.columns).join(standardised), dtype=float).to_numpy()
fits = [KMeans(k, n_init=3, random_state=0).fit(X) for k in range(2, 11)]
best = max(fits, key=lambda fit: silhouette_score(X, fit.labels_, sample_size=3000, random_state=0))
table.assign(cluster=best.labels_).to_csv(sys.argv[2], index=False)

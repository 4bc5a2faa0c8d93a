"""Fit a CSV of codes with the polca package, which needs Python 3.12 and so runs in a process of its own."""

import json
import sys
import time

import polars as pl
import pypolca

path, k = sys.argv[1], int(sys.argv[2])
frame = pl.read_csv(path)
wall, cpu = time.perf_counter(), time.process_time()
fit = pypolca.fit(f"cbind({', '.join(frame.columns)}) ~ 1", data=frame, nclass=k, nrep=10, seed=0)
print(json.dumps({"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "best": fit.loglik}))

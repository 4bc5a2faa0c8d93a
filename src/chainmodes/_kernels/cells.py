"""Counting and scoring over cells.

A chain is a tuple of columns read as one column; a lone column is a chain of one. Each combination of
its codes, blanks included, is a cell, and the cells of all chains are numbered in one sequence. Every
method's statistics are counts per cell and cluster, and every frequency-based score is a sum of table
entries, one per chain.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from .jit import kernel

LANES = 8  # clusters scored by one instruction
_TILE = 1024


class Layout(NamedTuple):
    """Chain c puts a row in cell `offsets[c] + sum(codes[members[c]] * strides[c])`.

    A chain shorter than the longest is padded with strides of zero.
    """

    members: NDArray[np.int64]
    strides: NDArray[np.uint32]
    offsets: NDArray[np.int64]


def _add_lanes(target: NDArray, i: int, source: NDArray, j: int) -> None:
    """Add line `j` of `source` to line `i` of `target`; both hold `LANES` floats per line."""
    target[i] += source[j]


@intrinsic
def _add_vectors(_: Any, target: Any, i: Any, source: Any, j: Any) -> tuple[Any, Callable[..., None]]:
    # LLVM unrolls a loop of eight into scalar code, four times slower than the vector that it is.
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def line(position: int) -> Any:
            array_type, index_type = signature.args[position : position + 2]
            data = context.make_array(array_type)(context, builder, args[position]).data
            vector = ir.VectorType(context.get_value_type(array_type.dtype), LANES)
            index = context.cast(builder, args[position + 1], index_type, types.intp)
            start = builder.gep(data, [builder.mul(index, index.type(LANES))])
            return builder.load(pointer := builder.bitcast(start, vector.as_pointer()), align=4), pointer

        (before, pointer), (addend, _) = line(0), line(2)
        builder.store(builder.fadd(before, builder.fpext(addend, before.type)), pointer, align=4)

    return types.void(target, i, source, j), generate


@overload(_add_lanes, inline="always")
def _compiled_add_lanes(target, i, source, j):  # type: ignore[no-untyped-def]  # numba compares signatures
    return lambda target, i, source, j: _add_vectors(target, i, source, j)


@kernel
def _find_cells(codes: NDArray, first: int, layout: Layout, chain: int, out: NDArray[np.uint32]) -> None:
    offset = np.uint32(layout.offsets[chain])
    column, stride = codes[layout.members[chain, 0], first:], layout.strides[chain, 0]
    for i in range(len(out)):
        out[i] = offset + column[i] * stride
    for link in range(1, layout.members.shape[1]):
        column, stride = codes[layout.members[chain, link], first:], layout.strides[chain, link]
        for i in range(len(out) if stride else 0):
            out[i] += column[i] * stride


@kernel
def count_cells(
    codes: NDArray, layout: Layout, labels: NDArray[np.int32], weights: NDArray[np.float64], n_clusters: int
) -> NDArray[np.float64]:
    """The weight of rows in each cell, shape (n_clusters, n_cells)."""
    counts = np.zeros((n_clusters, layout.offsets[-1]))
    scratch = np.empty((4, _TILE), np.uint32)
    for first in range(0, len(labels), _TILE):
        clusters, weight = labels[first : first + _TILE], weights[first:]
        n = len(clusters)
        for chain in range(0, len(layout.members), 4):
            n_chains = min(4, len(layout.members) - chain)
            for step in range(n_chains):
                _find_cells(codes, first, layout, chain + step, scratch[step, :n])
            # An increment must wait for the last one of its cell, so four chains take turns.
            for i in range(n if n_chains == 4 else 0):
                cluster, w = np.uint32(clusters[i]), weight[i]
                for step in range(4):
                    counts[cluster, scratch[step, i]] += w
            for step in range(n_chains % 4):
                for i in range(n):
                    counts[np.uint32(clusters[i]), scratch[step, i]] += weight[i]
    return counts


@kernel
def share_cells(codes: NDArray, layout: Layout, shares: NDArray[np.float32]) -> NDArray[np.float64]:
    """Count rows that are shared among clusters.

    `shares` has shape (n_groups, n_rows, LANES) and the result (n_groups, n_cells, LANES).
    """
    n_groups, n_rows, _ = shares.shape
    counts = np.zeros((n_groups, layout.offsets[-1], LANES))
    scratch = np.empty((4, _TILE // 2), np.uint32)
    for first in range(0, n_rows, scratch.shape[1]):
        n = min(n_rows - first, scratch.shape[1])
        for chain in range(0, len(layout.members), 4):  # which take turns, as in `count_cells`
            n_chains = min(4, len(layout.members) - chain)
            for step in range(n_chains):
                _find_cells(codes, first, layout, chain + step, scratch[step, :n])
            for group in range(n_groups):
                target, source = counts[group], shares[group, first:]
                for i in range(n if n_chains == 4 else 0):
                    for step in range(4):
                        _add_lanes(target, scratch[step, i], source, i)
                for step in range(n_chains % 4):
                    for i in range(n):
                        _add_lanes(target, scratch[step, i], source, i)
    return counts


@kernel
def score_cells(codes: NDArray, layout: Layout, table: NDArray[np.float32]) -> NDArray[np.float32]:
    """Sum the table's entries for each row's cells.

    `table` has shape (n_groups, n_cells, LANES) and the result (n_groups, n_rows, LANES).
    """
    n_groups, n_rows = len(table), codes.shape[1]
    scores = np.zeros((n_groups, n_rows, LANES), np.float32)
    scratch = np.empty(_TILE // 2, np.uint32)
    for first in range(0, n_rows, len(scratch)):
        cells = scratch[: n_rows - first]
        for chain in range(len(layout.members)):
            _find_cells(codes, first, layout, chain, cells)
            for group in range(n_groups):
                target, source = scores[group, first:], table[group]
                for i in range(len(cells)):
                    _add_lanes(target, i, source, cells[i])
    return scores


@kernel
def lowest_scores(
    scores: NDArray[np.float32], n_clusters: int
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each row's cluster with the lowest of `score_cells`, and that score. Ties go to the first."""
    labels, lowest = np.empty(scores.shape[1], np.int32), np.empty(scores.shape[1], np.float32)
    for i in range(len(labels)):
        label, best = 0, scores[0, i, 0]
        for cluster in range(1, n_clusters):
            score = scores[cluster // LANES, i, cluster % LANES]
            label = cluster if score < best else label
            best = min(score, best)
        labels[i], lowest[i] = label, best
    return labels, lowest


@kernel
def commonest_cells(counts: NDArray[np.float64], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each cluster's mode in each lone column, or 0 if all its cells are blank.

    A tie goes to the level that is commoner over all clusters, so that it seldom depends on their names.
    """
    modes, overall = np.zeros((len(counts), len(offsets) - 1), np.int64), np.zeros(offsets[-1])
    for cluster in range(len(counts)):
        for cell in range(len(overall)):
            overall[cell] += counts[cluster, cell]
    for cluster in range(len(counts)):
        for j in range(len(offsets) - 1):
            mode, most, most_overall = 0, 0.0, np.inf
            for cell in range(np.uint64(offsets[j] + 1), np.uint64(offsets[j + 1])):
                # A branch here would be mispredicted in every column.
                count = counts[cluster, cell]
                leads = (count > most) | ((count == most) & (overall[cell] > most_overall))
                mode = np.int64(cell) - offsets[j] if leads else mode
                most, most_overall = max(count, most), overall[cell] if leads else most_overall
            modes[cluster, j] = mode
    return modes


@kernel
def cell_frequencies(counts: NDArray[np.float64], layout: Layout, smoothing: float) -> NDArray[np.float32]:
    """Each cell's share of its chain, cluster by cluster, with `smoothing` added to every count.

    A cell with a blank member gets the share of what is known: the sum over that member's levels.
    """
    shares = np.empty(counts.shape, np.float32)
    for chain in range(len(layout.members)):
        first, n_cells = layout.offsets[chain], layout.offsets[chain + 1] - layout.offsets[chain]
        is_complete, span = np.ones(n_cells, np.float32), n_cells
        for stride in layout.strides[chain]:
            for block in range(0, n_cells if stride else 0, max(span, 1)):
                is_complete[block : block + stride] = 0
            span = np.int64(stride)
        for cluster in range(len(counts)):
            count, share, total = counts[cluster, first:], shares[cluster, first:], 0.0
            for cell in range(n_cells):
                total += is_complete[cell] * (count[cell] + smoothing)
            for cell in range(n_cells):
                share[cell] = is_complete[cell] * (count[cell] + smoothing) / total
            span = n_cells
            for stride in layout.strides[chain]:
                for block in range(0, n_cells if stride else 0, max(span, 1)):
                    for level in range(block + stride, block + span, stride):
                        for cell in range(stride):
                            share[block + cell] += share[level + cell]
                span = np.int64(stride)
    return shares


@kernel
def sum_numbers(
    numbers: NDArray[np.float32], labels: NDArray[np.int32], weights: NDArray[np.float64], n_clusters: int
) -> NDArray[np.float64]:
    """The weight and the weighted sum of each column's filled cells, shape (n_clusters, n_numbers, 2)."""
    sums = np.zeros((n_clusters, len(numbers), 2))
    for i in range(len(labels)):
        cluster, weight = np.uint32(labels[i]), weights[i]
        for j in range(len(numbers)):
            value = numbers[j, i]
            if value == value:
                sums[cluster, j, 0] += weight
                sums[cluster, j, 1] += weight * value
    return sums


@kernel
def bin_numbers(values: NDArray[np.float32], edges: NDArray[np.float32], out: NDArray) -> None:
    """Fill `out` with 1 + the number of edges below each value, or 0 for a blank."""
    for i in range(len(values)):
        out[i] = values[i] == values[i]
    for edge in edges:
        for i in range(len(values)):
            out[i] += values[i] > edge

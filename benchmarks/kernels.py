"""How near one k-modes pass comes to the machine's limits, and which hot loops use vector instructions.

Prints Markdown. The instruction names are those of x86 with AVX2.
"""

import re
from pathlib import Path

import numba
from measuring import markdown, warmed
from shapes import Shape

from chainmodes import ChainMixture, KModes, KPrototypes, KRepresentatives
from chainmodes._kernels import bundles, cells, encoding, hashing, matching, transposing
from chainmodes._table import Table

SHAPE = Shape(1_000_000, 30, 16)
EXPECTED = [
    (matching._subtract_matches, "vpcmpeqb"),
    (matching._add_squares, "vmulps"),
    (matching._keep_nearer, "vpminub"),
    (cells._find_cells, "vpmulld"),
    (cells.score_cells, "vaddps"),
    (bundles.scatter, "vaddps"),
    (cells.bin_numbers, "vcmp"),
    (hashing.hash_rows, "vpmul"),
    (encoding.tally, "vpaddw"),
    (transposing.transpose, "vpunpck"),
]


def limits() -> str:
    X = SHAPE.codes()
    centres, chunks = KModes(SHAPE.k).fit(X).model_.centres, list(Table.from_frame(X).parts.each(lambda r: r))
    labels = [centres.assign(rows)[0] for rows in chunks]
    hertz = 1e6 * float(re.search(r"cpu MHz\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())[1])
    assign = warmed(lambda: [centres.assign(rows) for rows in chunks])
    pairs = list(zip(chunks, labels, strict=True))
    count = warmed(lambda: [centres.space.cells.count(r.codes, at, r.weights, SHAPE.k) for r, at in pairs])
    read = warmed(lambda: [rows.codes.max() for rows in chunks])
    # A comparison of 32 bytes, its weight and its sum are three vector instructions, of four per cycle.
    floors = X.size * SHAPE.k / 32 * 3 / 4 / hertz, X.size / hertz
    lines = [["reading the codes once", read, "", ""]]
    for name, measured, floor in zip(("assigning", "counting"), (assign, count), floors, strict=True):
        lines.append([name, measured, f"{floor * 1000:.1f} ms", f"{measured.seconds / floor:.1f}×"])
    return markdown([f"{SHAPE}, one thread", "Measured", f"Floor at {hertz / 1e9:.2f} GHz", "Ratio"], lines)


def instructions() -> str:
    """A cached kernel has no assembly to show, so each is compiled again for the types that it was given."""
    frame = Shape(100_000, 30, 4).mixed(5)
    for Estimator in (KPrototypes, KRepresentatives, ChainMixture):
        Estimator(4).fit(frame)
    callers = matching.match_rows, cells.count_cells
    for caller in callers:
        for signature in caller.signatures:
            numba.njit(caller.py_func).compile(signature)
    lines = []
    for kernel, instruction in EXPECTED:
        fresh = numba.njit(kernel.py_func, error_model="numpy")
        for signature in kernel.signatures:
            fresh.compile(signature)
        assembly = "".join(fresh.inspect_asm().values())
        register = "xmm" if kernel is transposing.transpose else "[yz]mm"
        lines.append([kernel.__name__, instruction, len(re.findall(rf"{instruction}.*{register}", assembly))])
    return markdown(["Kernel", "Vector instruction", "Occurrences"], lines)


if __name__ == "__main__":
    print(limits(), instructions(), sep="\n\n")

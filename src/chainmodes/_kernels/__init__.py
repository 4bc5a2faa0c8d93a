"""Compiled loops over one chunk of rows.

Kernels are serial and release the GIL; the engines supply the threads. They read column-major arrays,
so that SIMD lanes run along rows. Inner loops count from zero over slices: with any other index numba
adds a test for negative values, which stops LLVM from vectorising.

A kernel stays in one file with every compiled helper that it calls, because numba's cache does not
notice edits elsewhere.
"""

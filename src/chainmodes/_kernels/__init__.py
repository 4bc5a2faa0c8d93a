"""Compiled loops over one chunk of rows.

Kernels are serial and release the GIL; the engines supply the threads. They read column-major arrays,
so that SIMD lanes run along rows. Inner loops count from zero over slices: with any other index numba
adds a test for negative values, which stops LLVM from vectorising. Where it would fail even so, a kernel
says what its vectors are, with `simd`.

numba's cache notices edits only in a kernel's own file. So a kernel stays with its helpers, unless several
files share them; after an edit to such a helper, delete `__pycache__` here.
"""

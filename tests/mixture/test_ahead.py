"""What is compiled ahead is what a fit calls."""

import numpy as np
import pandas as pd
from planted import mixed

from chainmodes import ChainMixture
from chainmodes._kernels.ahead import LAST_NEEDED_FIRST


def test_each_kernel_is_called_with_the_listed_signature():
    frame, rng = pd.DataFrame(mixed(300)[0]), np.random.default_rng(0)
    frame = frame.apply(rng.permutation)  # with no groups, so that chains are tried
    frame["near"] = frame.iloc[:, 0].where(rng.random(300) < 0.7, frame.iloc[:, 1])
    ChainMixture(2, random_state=0).fit(frame.mask(rng.random(frame.shape) < 0.1))
    for kernel, signature in LAST_NEEDED_FIRST.items():
        assert signature in kernel.signatures, kernel

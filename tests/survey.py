"""A generated survey with three latent classes, covariates that predict them, and outcomes that follow."""

import numpy as np
import pandas as pd

ITEMS = [f"q{j}" for j in range(8)]
COEFFICIENTS = np.array([[0, 0, 0], [-0.3, 0.6, 0], [-0.9, -0.4, 0.8]])
"""For each class: the intercept, and the effects of `x` and of being in the group "b"."""
SCORES, RISKS = np.array([10.0, 11.0, 13.0]), np.array([0.2, 0.4, 0.6])


def chances(sharpness=0.8):
    """Of a yes to each item in each class."""
    return np.where([[1] * 8, [1] * 4 + [0] * 4, [0] * 8], sharpness, 1 - sharpness)


def survey(n_rows=1000, seed=0, sharpness=0.8, blanks=0.0):
    rng = np.random.default_rng(seed)
    x, is_b = rng.normal(size=n_rows), rng.random(n_rows) < 0.5
    logits = np.column_stack([np.ones(n_rows), x, is_b]) @ COEFFICIENTS.T
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    answers = np.where(rng.random((n_rows, 8)) < chances(sharpness)[truth], "yes", "no")
    frame = pd.DataFrame(answers, columns=ITEMS).mask(rng.random(answers.shape) < blanks)
    return frame.assign(
        x=x,
        group=np.where(is_b, "b", "a"),
        score=rng.normal(SCORES[truth], 2),
        ill=np.where(rng.random(n_rows) < RISKS[truth], "yes", "no"),
        weight=rng.lognormal(0, 0.5, n_rows),
    )


def yes_table(model, field="probability"):
    """Shape (n_classes, n_items)."""
    lines = model.item_probabilities_.query("level == 'yes'")
    return lines.pivot(index="cluster", columns="column", values=field)[ITEMS].to_numpy()


def true_order(yes_chances):
    """The fitted class that stands for each true one."""
    return np.argsort(-yes_chances.sum(axis=1))

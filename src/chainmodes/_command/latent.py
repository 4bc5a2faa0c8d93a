"""The flags of latent class analysis. Nothing heavy is imported until a fit needs it."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from .._errors import InputError
from .input_arguments import whole_number

if TYPE_CHECKING:
    from .._describe.latent import Exhibit
    from .._methods.latent.comparison import Criteria
    from .._model import Model
    from .._table import Table


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("latent classes (a flag that takes COL may be repeated)")
    column: dict[str, Any] = {"action": "append", "default": [], "metavar": "COL"}
    count: dict[str, Any] = {"type": lambda text: whole_number(text, 1), "metavar": "N"}
    group.add_argument("--covariate", help="predict the class from it, within the fit", **column)
    group.add_argument("--predictor", help="likewise, but after the fit, in three steps", **column)
    group.add_argument("--outcome", help="estimate it in each class, in three steps", **column)
    group.add_argument("--bootstrap", help="test each number of classes on N simulated tables", **count)
    group.add_argument("--starts", help="run so many starts to their end (default: auto)", **count)


def settings(args: Namespace, name: str) -> dict[str, Any]:
    """What the flags set in the method of this name, once it is clear that they suit it."""
    for flag in ("covariate", "bootstrap", "starts"):
        if getattr(args, flag) and name != "lca":
            raise InputError(f"--{flag} needs --method lca.")
        if getattr(args, flag) and args.like:
            raise InputError(f"--like keeps the earlier model's settings. Leave out --{flag}.")
    if (args.predictor or args.outcome) and name not in ("lca", "mixture"):
        raise InputError("--predictor and --outcome need the probabilities of --method lca or mixture.")
    given = {"covariates": args.covariate, "n_init": args.starts}
    return {key: value for key, value in given.items() if value}


def exhibits(args: Namespace, model: "Model", table: "Table", compared: list["Criteria"]) -> list["Exhibit"]:
    """The model's own tables, and the three-step estimates that were asked for."""
    from .._describe.latent import distal_outcomes, exhibits_of, three_step_covariates
    from .console import say

    found = exhibits_of(model, compared)
    for estimate, columns in ((three_step_covariates, args.predictor), (distal_outcomes, args.outcome)):
        if columns and len(model.centres) == 1:
            say(f"There is only one class, so {', '.join(columns)} cannot be compared between classes.")
        elif columns:
            found.append(estimate(model, table, columns))
    return found

"""The command line. Nothing heavy is imported here, so that `--help` answers at once."""

from argparse import ArgumentParser

from .. import __version__
from . import handover, latent
from .input_arguments import add_columns, add_input, whole_number

METHOD_NAMES = ("mixture", "chain", "kmodes", "kprototypes", "krepresentatives", "lca")
TRIAL_NAMES = ("classical", "improved", "refined", *(name for name in METHOD_NAMES if name != "kmodes"))


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="chainmodes", description="Find the groups in categorical and mixed tables.")
    parser.add_argument("--version", action="version", version=f"chainmodes {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")

    fit = command("fit", "cluster a table and describe the clusters")
    fit.add_argument(
        "-k", type=_counts, metavar="N", help="clusters, or a range to compare, as 3-7 (default: auto)"
    )
    fit.add_argument(
        "--view", type=_view, metavar="N|all", help="which of the table's groupings; or all columns together"
    )
    fit.add_argument("--method", choices=METHOD_NAMES, help="default: mixture")
    fit.add_argument(
        "--like", metavar="MODEL", help="go on from a saved model, and keep its numbers and names"
    )
    fit.add_argument(
        "--independent", action="store_true", help="let the mixture take every column on its own"
    )
    fit.add_argument("--names", nargs="+", metavar="NAME", help="name the clusters, largest first")
    fit.add_argument("--save", metavar="MODEL", help="write the model as JSON, for predict")
    fit.add_argument("--report", metavar="FILE.html", help="write a self-contained report")
    fit.add_argument("--typical-rows", action="store_true", help="show three real rows of each cluster in it")
    fit.add_argument(
        "--profile", action="append", default=[], metavar="COL", help="describe a column, but do not fit it"
    )
    fit.add_argument("--scheduler", metavar="ADDRESS", help="fit on a Dask cluster that can see the files")
    _add_seed(fit)
    _add_output(fit)
    handover.add_arguments(fit)
    latent.add_arguments(fit)

    predict = command("predict", "label a table with a saved model, and report drift")
    predict.add_argument("model", metavar="MODEL", help="a model written by fit --save")
    predict.add_argument(
        "--ignore", action="append", default=[], metavar="COL", help="go on without a fitted column"
    )
    predict.add_argument(
        "--profile", action="append", default=[], metavar="COL", help="a further column for --tables"
    )
    _add_output(predict)
    handover.add_arguments(predict)

    inspect = command("inspect", "show how a file is read, and what each column holds")

    trials = command("trials", "run methods from many single starts, and tabulate their accuracy")
    trials.add_argument("-k", type=_count, required=True, metavar="N", help="clusters")
    trials.add_argument("--runs", type=_count, default=1000, metavar="N", help="default: %(default)s")
    trials.add_argument(
        "--method",
        action="append",
        choices=TRIAL_NAMES,
        help="may be repeated (default: classical, improved)",
    )
    _add_seed(trials)

    for subcommand in (fit, predict, inspect, trials):
        add_input(subcommand)
        subcommand.add_argument(
            "--label",
            required=subcommand is trials,
            metavar="COL",
            help="known classes: scored, never fitted",
        )
        weights = subcommand.add_mutually_exclusive_group()
        weights.add_argument(
            "--weight", metavar="COL", help="survey weights, of which only the ratios matter"
        )
        weights.add_argument("--counts", metavar="COL", help="how many rows each row stands for")
        subcommand.add_argument("--json", action="store_true", help="print one JSON object")
        subcommand.add_argument("--jobs", type=int, metavar="N", help="threads (default: all cores)")
        if subcommand is not predict:
            add_columns(subcommand)
    return parser


def _add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help="default: %(default)s")


def _add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="FILE", help="write the rows with their clusters: CSV, Parquet or xlsx"
    )
    parser.add_argument("--probabilities", action="store_true", help="add each cluster's probability to it")
    parser.add_argument("--outliers", action="store_true", help="add how strange each row is, for a mixture")
    parser.add_argument("--out-column", default="cluster", metavar="NAME", help="default: %(default)s")


def _count(text: str) -> int:
    return whole_number(text, 1)


def _seed(text: str) -> int:
    return whole_number(text, 0)


def _counts(text: str) -> int | range | str:
    first, dash, last = text.partition("-")
    if first and dash:
        return range(_count(first), whole_number(last, int(first) + 1) + 1)
    return text if text == "auto" else _count(text)


def _view(text: str) -> int | str:
    return text if text == "all" else _count(text)

"""`--tables` and `--typing-tool`. Nothing heavy is imported until one of them is given."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._handover import N_QUESTIONS
from .input_arguments import whole_number

if TYPE_CHECKING:
    from .._describe.latent import Exhibit
    from .._engines import Threads
    from .._model import Model, Weights
    from .._sources import Source
    from .._table import Table


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("handing over")
    group.add_argument("--tables", metavar="FILE.xlsx", help="write every question by cluster, with tests")
    group.add_argument(
        "--typing-tool",
        action="append",
        default=[],
        metavar="FILE",
        help="write points that give the cluster from a few answers: .xlsx or .sql; may be repeated",
    )
    group.add_argument(
        "--typing-columns",
        type=lambda text: None if text == "all" else whole_number(text, 1),
        default=N_QUESTIONS,
        metavar="N|all",
        help="how many it may ask (default: %(default)s); with all it follows the model closely",
    )
    group.add_argument(
        "--sql-table", metavar="NAME", help="the table that its query reads (default: as FILE)"
    )


def _is_wanted(args: Namespace) -> bool:
    return bool(args.tables or args.typing_tool)


def checked_outputs(args: Namespace) -> list[tuple[str, str]]:
    """Each flag and its path, once it is clear that a file of that kind can be made."""
    if not _is_wanted(args):
        return []
    from .._files.workbook_writing import import_xlsxwriter
    from .._handover.tables_book import check_path
    from .._handover.typing_tool import check_suffix

    if args.tables:
        check_path(args.tables)
    if ".xlsx" in [check_suffix(path).suffix.lower() for path in args.typing_tool]:
        import_xlsxwriter()
    return [("tables", args.tables)] * bool(args.tables) + [
        ("typing-tool", path) for path in args.typing_tool
    ]


def write(
    args: Namespace, model: "Model", table: "Table", exhibits: Sequence["Exhibit"] = ()
) -> dict[str, Any]:
    """Write what was asked for, from every row of `table`. Return what `--json` should add."""
    if not _is_wanted(args):
        return {}
    import numpy as np

    from .. import _progress
    from .._describe.latent import sheets_of
    from .._handover.clustering import Clustering
    from .._handover.crosstab import Crosstab
    from .._handover.tables_book import write_tables
    from .._handover.training import make_typing_tool
    from .console import say

    clustering, source = Clustering.of(model), "data" if args.file == "-" else Path(args.file).name
    if args.tables:
        _progress.report("Making the tables")
        write_tables(
            args.tables, Crosstab.of(clustering, table), clustering.names, source, sheets_of(exhibits)
        )
    if not args.typing_tool:
        return {}
    if len(clustering) == 1:
        say("No typing tool was written: there is only one cluster.")
        return {"typing_tool": None}
    _progress.report("Making the typing tool")
    rng = np.random.default_rng(getattr(args, "seed", 0))
    tool = make_typing_tool(clustering, table, args.typing_columns, rng)
    for path in args.typing_tool:
        tool.save(path, table=args.sql_table or source.partition(".")[0], name=args.out_column)
    say(tool.summary)
    figures = ("columns", "agreement", "agreement_by_cluster", "agreement_by_size")
    return {"typing_tool": {name: getattr(tool, name) for name in figures}}


def write_for_file(
    args: Namespace, model: "Model", source: "Source", threads: "Threads", weights: "Weights"
) -> dict[str, Any]:
    """As `write`, for rows that the model was not fitted on."""
    if not _is_wanted(args):
        return {}
    from .._describe.latent import exhibits_of

    with model.read(source, threads, args.profile, weights) as table:
        return write(args, model, table, exhibits_of(model))

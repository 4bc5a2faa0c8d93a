"""From flags to a source of rows and to what was said of its columns."""

from argparse import Namespace
from collections import Counter
from typing import Any

from .._errors import InputError, import_extra
from .._files import ReadOptions
from .._sources.streams import FileSource
from .._table import ColumnOptions, Kind, Table


def read_options(args: Namespace) -> ReadOptions:
    return ReadOptions(args.sheet, args.encoding, args.delimiter, args.header, tuple(args.na), args.decimal)


def open_file(args: Namespace) -> FileSource:
    if getattr(args, "scheduler", None):
        import_extra("distributed", "dask", "--scheduler")
        from .._sources.dask import DaskFiles

        return DaskFiles(args.file, read_options(args), args.scheduler)
    return FileSource(args.file, read_options(args))


def column_options(args: Namespace, all_categorical: bool = False) -> ColumnOptions:
    kinds: dict[Any, Any] = dict(args.kind)
    for column, *levels in args.order:
        if len(levels) < 2:
            raise InputError(
                f"--order takes a column and then its levels, as in: --order {column} low mid high"
            )
        kinds[column] = levels
    kinds |= dict.fromkeys([*args.ignore, *filter(None, [args.label])], Kind.IGNORED)
    return ColumnOptions(
        kinds,
        missing=args.missing,
        all_categorical=all_categorical,
        weights=args.weight or getattr(args, "counts", None),
        is_survey=bool(args.weight),
        use=args.use or None,
        profile=getattr(args, "profile", ()),
    )


def column_weights(args: Namespace) -> dict[str, Any]:
    """The method's `column_weights` setting, if any were given."""
    try:
        weights = {column: float(weight) for column, weight in args.column_weight}
    except ValueError as error:
        raise InputError(f"--column-weight takes COL=NUMBER: {error}.") from None
    return {"column_weights": weights} if weights else {}


def shape_of(table: Table) -> str:
    kinds = Counter(str(column.kind) for column in table.schema.columns)
    counted = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    return f"Rows: {table.n_rows:,}. Columns: {counted}."

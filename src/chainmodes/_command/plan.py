"""What the flags of `fit` ask for, checked before the file is read and then carried out."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np

from .._describe.describing import cluster_names
from .._describe.naming import renamed
from .._engines import Threads
from .._engines.forks import aside
from .._errors import InputError
from .._methods import METHODS, Method
from .._methods.latent import LatentMethod
from .._methods.latent.comparison import Criteria, compare, least_bic
from .._model import Fit, Fitter, Model, load_model
from .._model.refitting import options_like
from .._selection.choosing import DEFAULT_KS, MOST_K, candidates_of
from .._selection.stability import with_clusters
from .._selection.views import Outline
from .._sources.streams import FileSource
from .._table import Kind, Table
from .._wording import counted
from . import latent
from .console import say
from .inputs import column_options, column_weights, shape_of
from .labelling import check_counts, check_mixture, check_new_columns, weights_of

Outlines = Callable[[], list[Outline]]


@dataclass(frozen=True, eq=False)
class Plan:
    args: Namespace
    method: Method
    earlier: Model | None
    ks: list[int] | None
    """The numbers of clusters to choose from, unless one is settled."""
    compared: list[Criteria] = field(default_factory=list)
    """The numbers of latent classes that `fit` has weighed."""

    @classmethod
    def of(cls, args: Namespace) -> Self:
        earlier, ks = _earlier_model(args), None
        name = earlier.method.name if earlier else args.method or "mixture"
        settings = latent.settings(args, name) | column_weights(args)
        args.profile = list(dict.fromkeys([*args.profile, *args.predictor, *args.outcome]))
        if earlier:
            method = with_clusters(earlier.method, len(earlier.centres))
        elif isinstance(args.k, int):
            method = METHODS[name](args.k, **settings)
        else:
            method = METHODS[name](**settings)
            ks = candidates_of(args.k[: MOST_K + 1] if isinstance(args.k, range) else DEFAULT_KS)
        check_mixture(args, method)
        if args.independent:
            method = with_clusters(method, method.n_clusters, chains=None)
        if args.names:
            renamed([""] * min(ks or [method.n_clusters], key=lambda k: abs(k - len(args.names))), args.names)
        return cls(args, method, earlier, ks)

    def fit(self, source: FileSource, threads: Threads, open_tables: ExitStack) -> tuple[Fit, Outlines]:
        """The fit, and what waits for the table's views, if they are looked for."""
        args, earlier = self.args, self.earlier
        weights, options = weights_of(args), column_options(args, self.method.all_categorical)
        if earlier:
            source.options = source.options.following(earlier.schema.file)
            weights = earlier.weights_for(source, weights)
            missing = "level" if earlier.parameters.get("missing") == "level" else args.missing
            options = replace(options, missing=missing, weights=weights.given, is_survey=weights.is_survey)
            options = options_like(earlier, source.names(), options)
        if isinstance(self.method, LatentMethod):
            options = self.method.reading(options)
        table = open_tables.enter_context(source.table(options, threads))
        check_counts(args, not table.is_survey)
        check_new_columns(args, table.schema.names)
        say(*source.notes, shape_of(table))
        kinds = {**options.kinds, **dict.fromkeys(args.profile, Kind.IGNORED)}
        parameters = {
            "kinds": kinds,
            "use": options.use,
            "missing": options.missing,
            "random_state": args.seed,
        }
        fitter = Fitter(self.method, np.random.default_rng(args.seed), weights, parameters)
        if earlier:
            return fitter.refit(table, earlier, **column_weights(args)), list
        if isinstance(self.method, LatentMethod):
            return self._fit_classes(fitter, self.method, table, threads), list
        if args.view == "all" or not (args.view or self.ks):
            return fitter.choose(table, self.ks) if self.ks else fitter.fit(table), list
        return self._fit_view(fitter, table, open_tables)

    def _fit_classes(self, fitter: Fitter, method: LatentMethod, table: Table, threads: Threads) -> Fit:
        """Their number is the one with the least BIC, as is the custom."""
        args = self.args
        if args.view not in (None, "all"):
            raise InputError(
                "Latent classes are fitted on the indicators that you name. For --view, give --use."
            )
        if self.ks or args.bootstrap:
            ks, is_open = self.ks or [method.n_clusters], not isinstance(args.k, range)
            self.compared.extend(
                compare(method, table, ks, fitter.rng, threads, args.bootstrap or 0, is_open)
            )
            method = replace(method, n_clusters=least_bic(self.compared).k)
        return replace(fitter, method=method).fit(table)

    def _fit_view(self, fitter: Fitter, table: Table, stack: ExitStack) -> tuple[Fit, Outlines]:
        # Always among the default numbers, so that a view's number does not depend on -k.
        views, number = fitter.views(table, list(DEFAULT_KS)), self.args.view or 1
        among = views.first if number <= len(views.first) else views.all
        if number > len(among):
            raise InputError(f"There is no view {number}: the table has {counted(len(among), 'view')}.")
        chooser, outlines = among[number - 1].chooser, stack.enter_context(aside(views.outlines))
        if self.ks:
            fit = fitter.chosen(chooser if self.ks == chooser.ks else replace(chooser, ks=self.ks))
        else:
            fit = replace(fitter, method=chooser.method).fit(table)
        return fit, cache(outlines)


def _earlier_model(args: Namespace) -> Model | None:
    if not args.like:
        return None
    model = load_model(args.like)
    kept = {"-k": (args.k, len(model.centres)), "--method": (args.method, model.method.name)}
    for flag, (given, fitted) in kept.items():
        if given not in (None, fitted):
            raise InputError(f"--like keeps the earlier model's {flag} {fitted}. Leave out one of the two.")
    if args.view:
        raise InputError("--like keeps the earlier model's columns. Leave out --view.")
    return replace(model, names=cluster_names(model))

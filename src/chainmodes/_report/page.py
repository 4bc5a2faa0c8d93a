"""Findings as one HTML file, with no script and nothing to fetch."""

from os import PathLike

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from .. import __version__, _progress
from .._describe.conditions import figure
from .._describe.findings import Findings, merge_history
from .._files import atomic_path
from .._wording import counted, percent, shortened
from . import drawing, evidence, latent, profiles, solutions, spaces, text

# These keep the file small whatever the table and the model.
_LIMITS = {"cards": 30, "panels": profiles.MOST_CLUSTERS, "columns": 300, "cells": 40}
_METHOD_NAMES = {
    "mixture": "a chain mixture",
    "lca": "latent class analysis",
    "chain": "Chain k-modes",
    "kmodes": "k-modes",
    "kprototypes": "k-prototypes",
    "krepresentatives": "k-representatives",
}


def write_report(
    findings: Findings, path: str | PathLike[str], title: str, typical_rows: bool = False
) -> None:
    _progress.report("Drawing the report")
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "figure": figure,
        "percent": percent,
        "short": shortened,
        "svg": lambda plot, label: Markup(plot.svg(label)),
    }
    page = environment.get_template("page.html").render(
        title=title,
        findings=findings,
        description=findings.shareable(typical_rows),
        selection=findings.selection,
        history=merge_history(findings.model),
        method=_METHOD_NAMES[findings.model.method.name],
        version=__version__,
        most=_LIMITS,
        drawing=drawing,
        evidence=evidence,
        latent=latent,
        profiles=profiles,
        solutions=solutions,
        spaces=spaces,
        text=text,
    )
    with atomic_path(path) as draft:
        draft.write_text(page, encoding="utf-8")

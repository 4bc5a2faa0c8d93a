"""Findings as one HTML file, with no script and nothing to fetch."""

import re
from functools import partial
from itertools import count
from os import PathLike

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from .. import __version__, _progress
from .. import _phrases as phrases
from .._describe.findings import Findings, merge_history
from .._files import atomic_path
from . import canvas, evidence, profiles, spaces

# These keep the file small whatever the table and the model.
_LIMITS = {"cards": 30, "panels": profiles.MOST_CLUSTERS, "columns": 300, "cells": 40}
_METHOD_NAMES = {
    "mixture": "a chain mixture",
    "chain": "Chain k-modes",
    "kmodes": "k-modes",
    "kprototypes": "k-prototypes",
    "krepresentatives": "k-representatives",
}


def write_report(findings: Findings, path: str | PathLike[str]) -> None:
    page = render(findings)
    with atomic_path(path) as draft:
        draft.write_text(page, encoding="utf-8")


def render(findings: Findings) -> str:
    _progress.report("Drawing the report")
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "column": phrases.column_title,
        "count": phrases.count,
        "number": phrases.number,
        "percent": phrases.percent,
        "short": phrases.shortened,
        "inline": partial(_inline, count()),
    }
    return environment.get_template("page.html").render(
        findings=findings,
        description=findings.description,
        selection=findings.selection,
        history=merge_history(findings.model),
        method=_METHOD_NAMES[findings.model.method.name],
        version=__version__,
        most=_LIMITS,
        canvas=canvas,
        evidence=evidence,
        profiles=profiles,
        spaces=spaces,
    )


def _inline(serials: "count[int]", plot: canvas.Plot, label: str) -> Markup:
    """A plot as an element of the page. Matplotlib has escaped its text, so every `<` opens a tag."""
    svg, serial = plot.svg(), next(serials)
    width, height = plot.get_size_inches() * 72
    opening = Markup(
        '<svg role="img" aria-label="{0}" width="{1:.0f}" height="{2:.0f}" viewBox="0 0 {1:.2f} {2:.2f}">'
    )
    # Two plots with the same marker would give the page the same id twice.
    body = re.sub(r'(<[^>]*?(?: id="|href="#|url\(#))', rf"\1p{serial}", svg[svg.index(">") + 1 :])
    return opening.format(label, width, height) + Markup(body)

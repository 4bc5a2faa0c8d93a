"""Findings as plots and as one HTML page. This package needs the `report` extra.

canvas    colours, fonts, a figure of a given size, and its SVG
profiles  what the clusters hold: the heat map, the columns' importance, the chains
spaces    where they lie: the map of rows, the merge tree
evidence  the case for their number
page      all of those in `page.html`
"""

from .._errors import import_extra


def require_extra() -> None:
    """Fail now, and not after a long fit, if a report cannot be made."""
    for module in ("jinja2", "matplotlib"):
        import_extra(module, "report", "A report or a plot")

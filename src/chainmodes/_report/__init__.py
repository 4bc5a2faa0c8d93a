"""Findings as people read them: as text, as one HTML page, and as plots.

text      the terminal's and a notebook's
drawing   lines, areas and words, as SVG or as a matplotlib figure
profiles  what the clusters hold: the heat map, the columns' importance, the chains
spaces    where they lie: the map of rows, the merge tree
evidence  the case for their number
solutions the numbers side by side, and how rows move between them
page      all of those in `page.html`, which needs the `report` extra
"""

from .._errors import import_extra


def require_extra() -> None:
    """Fail now, and not after a long fit, if a report cannot be made."""
    import_extra("jinja2", "report", "A report")

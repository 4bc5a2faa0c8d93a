"""A description as it shows itself, in a terminal and in a notebook."""

from collections.abc import Iterator, Sequence
from html import escape

from .._describe.clusters import Cluster, Clusters
from .._describe.conditions import figure
from .._describe.findings import Findings
from .._describe.traits import Trait
from .._wording import counted, one_line, percent, width
from .latent import tables_text
from .solutions import solutions_text

_N_TRAITS = 5
_N_MEDIANS = 4
_N_COLUMNS = 6
_FULL_BASE = 0.9  # the base of a share is given where fewer of the cluster answered
_LEGEND = "Each trait has its share of the cluster, and then of the whole table, among those who answered."


class Description(Clusters):
    """A sequence of clusters. It prints as text and shows as a table in a notebook."""

    def __repr__(self) -> str:
        return _clusters_text(self)

    def _repr_html_(self) -> str:
        def cell(lines: Sequence[str]) -> str:
            return f'<td style="text-align:left;vertical-align:top">{"<br>".join(map(escape, lines))}</td>'

        def line(cluster: Cluster) -> str:
            traits = ["{}: {} against {} {}".format(*cells) for cells in _traits(cluster)]
            title = [f"{cluster.number} {one_line(cluster.name)}"]
            return "".join(map(cell, (title, facts(cluster, self), traits, _medians(cluster, self))))

        titles = ("cluster", "size", "what sets it apart", "medians" * bool(self.numbers))
        head = "".join(f'<th style="text-align:left">{title}</th>' for title in titles)
        body = "".join(f"<tr>{line(cluster)}</tr>" for cluster in self)
        closing = "".join(f"<p>{escape(sentence)}</p>" for sentence in _closing(self))
        # The classes keep MathJax from reading the dollars in a user's text as formulas.
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{closing}</div>'


def findings_text(findings: Findings) -> str:
    """What the command prints."""
    compared = solutions_text(findings.selection) if findings.is_compared and findings.selection else ""
    clusters = _clusters_text(findings.description)  # while the views are still being looked for
    views = [f"  --view {view.number}: {view.text}" for view in findings.views if not view.is_described]
    others = "\n".join(["The table holds other groupings too:", *views]) if views else ""
    parts = [
        *findings.opening(),
        compared,
        clusters,
        *findings.unstable(),
        others,
        tables_text(findings.exhibits, findings.method_remarks()),
    ]
    return "\n\n".join(filter(None, parts))


def facts(cluster: Cluster, description: Clusters) -> list[str]:
    found = [
        f"{counted(cluster.size, 'row')} ({percent(cluster.share)}{' weighted' * description.is_weighted})"
    ]
    if description.is_weighted:
        found.append(f"effective size {cluster.effective_size:,.0f}")
    if cluster.has_small_base:
        found.append("small base")
    if len(description) > 1 and cluster.size:
        found.append(f"confidence {cluster.confidence:.2f}")
    return found + ([] if cluster.stability is None else [f"stability {cluster.stability:.2f}"])


def base(trait: Trait, cluster: Cluster) -> str:
    return f"{trait.answered * cluster.size:,.0f} answered" if trait.answered < _FULL_BASE else ""


def set_aside(description: Clusters) -> Iterator[str]:
    """A line for each kind of remark, on its largest set of columns."""
    for kind in dict.fromkeys(remark.kind for remark in description.remarks):
        first, *others = sorted(
            (r for r in description.remarks if r.kind == kind), key=lambda r: -len(r.columns)
        )
        yield first.text + f" Likewise {counted(len(others), 'more set')} of columns." * bool(others)


def _clusters_text(description: Clusters) -> str:
    blocks = ["\n".join(_cluster_lines(cluster, description)) for cluster in description]
    return "\n\n".join(filter(None, [*blocks, "\n".join(_closing(description))]))


def _cluster_lines(cluster: Cluster, description: Clusters) -> Iterator[str]:
    yield f"{cluster.number}  {one_line(cluster.name)}"
    yield "   " + ", ".join(facts(cluster, description))
    traits = _traits(cluster)
    widest = max((width(line) for text, *_ in traits for line in text.split("\n")), default=0)
    for lines, share, overall, remark in traits:
        *before, text = lines.split("\n")
        yield from (f"     {line}" for line in before)
        yield f"     {text}{' ' * (widest - width(text))}  {share:>4} vs {overall:>4}  {remark}".rstrip()
    if medians := _medians(cluster, description):
        yield "     medians: " + "; ".join(medians)


def _traits(cluster: Cluster) -> list[tuple[str, str, str, str]]:
    def cells(trait: Trait) -> tuple[str, str, str, str]:
        remark = ", ".join(filter(None, [base(trait, cluster), "not fitted" * (trait in cluster.profiled)]))
        text = trait.text(64)
        if len(trait.conditions) > 1 and width(text) > 80:  # two lines read better than two stumps
            text = "\n  & ".join(condition.text(64) for condition in trait.conditions)
        return text, percent(trait.share), percent(trait.overall), remark and f"({remark})"

    shown = cluster.highlights[:_N_TRAITS]
    # A pair is worth its two long titles only if it says clearly more than any one column does.
    chains = [
        c for c in cluster.chains[:1] if c not in shown and all(c.strength > 1.25 * t.strength for t in shown)
    ]
    return list(map(cells, [*shown, *chains, *cluster.profiled]))


def _medians(cluster: Cluster, description: Clusters) -> list[str]:
    titles = {name: description.titles[name] for name in description.measures(cluster, _N_MEDIANS)}
    return [
        f"{t.text(32)} = {figure(cluster.numbers[name].median, unit=t.unit)}" for name, t in titles.items()
    ]


def _closing(description: Clusters) -> Iterator[str]:
    if len(description) > 1:
        yield _LEGEND
        leading = [pair for pair in list(description.importance.items())[:_N_COLUMNS] if pair[1] >= 0.005]
        columns = [f"{description.titles[name].text(72)} ({share:.2f})" for name, share in leading]
        if width(line := ", ".join(columns)) > 110:
            yield from ["Columns that matter most:", *(f"  {column}" for column in columns)]
        elif line:
            yield f"Columns that matter most: {line}."
    yield from set_aside(description)
    yield from description.notes

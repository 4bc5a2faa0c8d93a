"""A description as it shows itself, in a terminal and in a notebook."""

from collections.abc import Iterator, Sequence
from html import escape

from .._phrases import aligned, column_title, count, number, one_line, percent
from .clusters import Cluster, Clusters
from .traits import Trait

_N_MEDIANS = 4
_N_COLUMNS = 6
_LEGEND = "Each trait has its share of the cluster, and then of the whole table."


def as_text(description: Clusters) -> str:
    blocks = ["\n".join(_cluster_lines(cluster, description)) for cluster in description]
    return "\n\n".join(filter(None, [*blocks, "\n".join(_closing(description))]))


def as_html(description: Clusters) -> str:
    def cell(lines: Sequence[str]) -> str:
        return f'<td style="text-align:left;vertical-align:top">{"<br>".join(map(escape, lines))}</td>'

    def line(cluster: Cluster) -> str:
        traits = [f"{text}: {share} against {overall}" for text, share, overall in _traits(cluster)]
        title = [f"{cluster.number} {one_line(cluster.name)}"]
        return "".join(
            map(cell, (title, _facts(cluster, description), traits, _medians(cluster, description)))
        )

    titles = ("cluster", "size", "what sets it apart", "medians" * bool(description.numbers))
    head = "".join(f'<th style="text-align:left">{title}</th>' for title in titles)
    body = "".join(f"<tr>{line(cluster)}</tr>" for cluster in description)
    closing = "".join(f"<p>{escape(sentence)}</p>" for sentence in _closing(description))
    # The classes keep MathJax from reading the dollars in a user's text as formulas.
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{closing}</div>'


def _cluster_lines(cluster: Cluster, description: Clusters) -> Iterator[str]:
    yield f"{cluster.number}  {one_line(cluster.name)}"
    yield "   " + ", ".join(_facts(cluster, description))
    for line in aligned([(text, share, "vs", overall) for text, share, overall in _traits(cluster)]):
        yield f"     {line}"
    if medians := _medians(cluster, description):
        yield "     medians: " + "; ".join(medians)


def _facts(cluster: Cluster, description: Clusters) -> list[str]:
    facts = [f"{count(cluster.size)} row{'s' * (cluster.size != 1)} ({percent(cluster.share)})"]
    if len(description) > 1:
        facts.append(f"confidence {cluster.confidence:.2f}")
    return facts + ([] if cluster.stability is None else [f"stability {cluster.stability:.2f}"])


def _traits(cluster: Cluster) -> list[tuple[str, str, str]]:
    def cells(trait: Trait, remark: str = "") -> tuple[str, str, str]:
        return trait.text(48 // len(trait.conditions)) + remark, percent(trait.share), percent(trait.overall)

    shown = cluster.highlights[:4]
    shown += [chain for chain in cluster.chains[:1] if chain not in shown]
    return [*map(cells, shown), *(cells(trait, " (not fitted)") for trait in cluster.profiled)]


def _medians(cluster: Cluster, description: Clusters) -> list[str]:
    fitted = [name for name in description.importance if name in cluster.numbers][:_N_MEDIANS]
    names = fitted + [name for name in description.profiled_importance if name in cluster.numbers]
    return [f"{column_title(name, 24)} {number(cluster.medians[name])}" for name in names]


def _closing(description: Clusters) -> Iterator[str]:
    if len(description) > 1:
        yield _LEGEND
        leading = list(description.importance.items())[:_N_COLUMNS]
        if columns := [f"{column_title(name, 32)} {share:.2f}" for name, share in leading if share >= 0.005]:
            yield f"Columns that matter most: {', '.join(columns)}."
    yield from description.notes

"""What `describe` returns: the clusters, able to show themselves."""

from dataclasses import fields, is_dataclass
from typing import Any

from . import layout
from .clusters import Clusters
from .traits import Trait


class Description(Clusters):
    """A sequence of clusters, largest first. It prints as text and shows as a table in a notebook."""

    def to_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        return {
            field.name: _plain(getattr(self, field.name)) for field in fields(self) if field.name != "shares"
        }

    def __repr__(self) -> str:
        return layout.as_text(self)

    def _repr_html_(self) -> str:
        return layout.as_html(self)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if is_dataclass(value):
        text = {"text": value.text(most=200)} if isinstance(value, Trait) else {}
        return text | {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return value._asdict() if hasattr(value, "_asdict") else [_plain(entry) for entry in value]
    return None if value != value else value

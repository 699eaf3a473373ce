"""Marks on the fields of results, for whatever writes them out."""

from typing import Annotated, TypeAlias, TypeVar

_Value = TypeVar("_Value")
INLINE, INTERNAL = "inline", "internal"

Inline: TypeAlias = Annotated[_Value, INLINE]
"""The fields of this value count as fields of its holder."""
Internal: TypeAlias = Annotated[_Value, INTERNAL]
"""A step on the way to a result, which is not itself published."""

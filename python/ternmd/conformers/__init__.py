"""Conformers of many small molecules at once, by RDKit's ETKDG method. Lengths are in Å."""

from ._batch import Batch, Minimum, Terms
from ._chemistry import terms_of
from ._embed import Report, embed

__all__ = ["Batch", "Minimum", "Report", "Terms", "embed", "terms_of"]

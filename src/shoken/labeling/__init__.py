"""Labels as queries over a report's lesions."""

from shoken.labeling.deriving import derive_labels
from shoken.labeling.labelers import LABELERS, Labeler, load_labeler
from shoken.labeling.scheme import Label, Scheme, load_scheme, shipped_schemes

__all__ = ["LABELERS", "Label", "Labeler", "Scheme", "derive_labels", "load_labeler", "load_scheme", "shipped_schemes"]

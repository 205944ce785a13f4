"""Finding graphs and labels from Japanese and Chinese radiology reports."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shoken.api import label as label
    from shoken.api import read as read
    from shoken.api import stage as stage
    from shoken.api import structure as structure
    from shoken.dataset.build import build_dataset as build_dataset
    from shoken.errors import ShokenError as ShokenError
    from shoken.evaluation.generated.score_and_reward import reward as reward
    from shoken.evaluation.generated.score_and_reward import score as score
    from shoken.evaluation.overview.archive_overview import overview as overview
    from shoken.evaluation.validation.validating import validate as validate
    from shoken.imaging.png_folder import to_png as to_png
    from shoken.store.corrections import correct as correct
    from shoken.store.deleting import delete as delete
    from shoken.store.exports import export as export
    from shoken.store.loading import load as load
    from shoken.store.reports import get_report as get_report
    from shoken.store.responses import choose_targets as choose_targets
    from shoken.store.responses import response as response
    from shoken.store.searching import search as search
    from shoken.store.tracking import forget_links as forget_links
    from shoken.store.tracking import join_lesions as join_lesions
    from shoken.store.tracking import split_lesion as split_lesion
    from shoken.store.tracking import track as track
    from shoken.store.worklists import close_followup as close_followup
    from shoken.store.worklists import followup as followup
    from shoken.store.worklists import reopen_followup as reopen_followup
    from shoken.store.worklists import use_followup_rules as use_followup_rules
    from shoken.vocabulary.term_entries import terms as terms

__version__ = "0.2.0"

# ONNX Runtime's wheels send usage events to Microsoft. Only this, set before it is imported, stops all of them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

#: Each public name and the module that holds it, which is imported on first use.
_EXPORTS = {
    "ShokenError": "shoken.errors",
    "build_dataset": "shoken.dataset.build",
    "label": "shoken.api",
    "read": "shoken.api",
    "stage": "shoken.api",
    "structure": "shoken.api",
    "correct": "shoken.store.corrections",
    "delete": "shoken.store.deleting",
    "export": "shoken.store.exports",
    "load": "shoken.store.loading",
    "get_report": "shoken.store.reports",
    "reward": "shoken.evaluation.generated.score_and_reward",
    "score": "shoken.evaluation.generated.score_and_reward",
    "choose_targets": "shoken.store.responses",
    "response": "shoken.store.responses",
    "search": "shoken.store.searching",
    "terms": "shoken.vocabulary.term_entries",
    "track": "shoken.store.tracking",
    "followup": "shoken.store.worklists",
    "close_followup": "shoken.store.worklists",
    "reopen_followup": "shoken.store.worklists",
    "use_followup_rules": "shoken.store.worklists",
    "join_lesions": "shoken.store.tracking",
    "split_lesion": "shoken.store.tracking",
    "forget_links": "shoken.store.tracking",
    "overview": "shoken.evaluation.overview.archive_overview",
    "validate": "shoken.evaluation.validation.validating",
    "to_png": "shoken.imaging.png_folder",
}
__all__ = [*_EXPORTS]


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'shoken' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_EXPORTS[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_EXPORTS, "__version__"]

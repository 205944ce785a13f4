"""From a report to its labels, whatever kind of model folder does the work."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol, cast

from shoken.errors import ShokenError, failure
from shoken.extraction.folder import locate, read_manifest
from shoken.extraction.lockstep import Phase, Steps, Stepwise
from shoken.extraction.structurer import Structurer, load_structurer
from shoken.labeling.deriving import derive_labels
from shoken.labeling.rule_matching import matcher_for
from shoken.labeling.scheme import Scheme, load_scheme
from shoken.schema.labelled import Labelled
from shoken.schema.records import Report

#: A model folder's ``kind`` to the function that loads it as a `Labeler`, called as
#: ``load(folder, vocabulary=FILES, language=CODE_OR_NONE, scheme=NAME_PATH_OR_NONE)``. It is called for every batch,
#: so it caches. Any other kind is taken for a model that structures reports.
LABELERS: dict[str, str] = {"labeler": "shoken.labeling.trained:load", "llm-labeler": "shoken.llm.llm_labeler:load"}


class Labeler(Protocol):
    @property
    def scheme(self) -> Scheme: ...

    @property
    def fingerprint(self) -> str:
        """Text that changes whenever the same report might get other labels."""

    def __call__(self, report: Report) -> Labelled:
        """Never raises. A report that cannot be labelled gets a status that says why, and no labels."""


class GraphLabeler(Stepwise[Labelled]):
    """Labels derived from a structurer's finding graphs, which stay in the record."""

    def __init__(self, structurer: Structurer, scheme: Scheme) -> None:
        self.structurer, self.scheme = structurer, scheme
        for label in scheme.labels.values():
            if not (label.rules or label.threshold or label.name == scheme.normal):
                raise ShokenError(
                    f'The label "{label.name}" of the scheme {scheme.name} has no rules. '
                    "Add some, or name a trained labeler with --model."
                )
        matcher_for(scheme, structurer.vocabulary)

    @property
    def fingerprint(self) -> str:
        model, vocabulary = self.structurer.extractor, self.structurer.vocabulary
        return f"{model.id} {vocabulary.fingerprint} {self.structurer.language} {self.scheme.fingerprint}"

    def steps(self, report: Report) -> Steps[Labelled]:
        record = yield from self.structurer.steps(report)
        yield Phase.DERIVE
        try:
            labels = derive_labels(record, self.scheme, self.structurer.vocabulary)
        except Exception as error:  # one report must not stop a run
            record["status"], record["reason"] = failure(error)
            labels = derive_labels(record, self.scheme)
        first: dict[str, Any] = {"id": record["id"], "status": record["status"]}
        return cast(Labelled, {**first, **labels, **record, **labels})


def load_labeler(
    model: str | Path | None = None,
    *,
    vocabulary: Sequence[str | Path] = (),
    language: str | None = None,
    scheme: str | Path | None = None,
) -> Labeler:
    """The labeler for a model folder. Loading is cached until one of the files changes."""
    folder = locate(model)
    if model and (loader := LABELERS.get(read_manifest(folder)["kind"])):
        return cast(Labeler, resolve_name(loader)(folder, vocabulary=vocabulary, language=language, scheme=scheme))
    return GraphLabeler(load_structurer(model, vocabulary=vocabulary, language=language), load_scheme(scheme))

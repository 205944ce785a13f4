"""A language model as a labeler: it names each positive label, and quotes the words that show it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from shoken.errors import ShokenError, failure
from shoken.extraction.folder import read_manifest
from shoken.labeling.rule_matching import harmless_labels, matcher_for
from shoken.labeling.scheme import load_scheme
from shoken.labeling.screening import Screen
from shoken.languages.sentences import Sentences
from shoken.llm.chat import Chat
from shoken.llm.examples import body_parts, question_for
from shoken.llm.grounding import AnswerError, Claim, ground_labels
from shoken.llm.llm_settings import read_folder
from shoken.schema.labelled import Evidence, Labelled
from shoken.schema.records import Report
from shoken.vocabulary import Vocabulary, load_vocabulary


class LlmLabeler:
    def __init__(self, folder: Path, vocabulary: Vocabulary, language: str | None) -> None:
        self._chat = Chat(read_folder(folder))
        self.id, self.scheme = self._chat.settings.id, load_scheme(folder / "scheme.toml")
        self.fingerprint = f"{self.id} {language} {self.scheme.fingerprint}"
        self._screen = Screen(self.id, vocabulary, language)
        matcher_for(self.scheme, vocabulary)
        self._diseases = set(self.scheme.names) - {self.scheme.normal, *harmless_labels(self.scheme, vocabulary)}

    def __call__(self, report: Report) -> Labelled:
        record = self._screen(report)
        claims: list[Claim] = []
        try:
            if record["status"] == "ok":
                claims = self._chat.ask(question_for(record), lambda answer: self._ground(record, answer))
        except Exception as error:  # one report must not stop a run
            record["status"], record["reason"] = failure(error)
        found = {name: own for name in self.scheme.names if (own := sorted({c for c in claims if c.label == name}))}
        sentences = Sentences(record["text"] if claims else "", (s["start"] for s in record.get("sections", ())))
        labels: dict[str, Any] = {
            "labels": list(found),
            "parents": self.scheme.parents_of(found),
            "certainty": {n: "suspected" if all(c.suspected for c in own) else "definite" for n, own in found.items()},
            "evidence": {name: [self._evidence(sentences, claim) for claim in own] for name, own in found.items()},
            "scheme": self.scheme.name,
        }
        return cast(Labelled, {"id": record["id"], "status": record["status"], **labels, **record})

    def _ground(self, record: Report, answer: str) -> list[Claim]:
        claims = ground_labels(record["text"], body_parts(record), answer, self.scheme.names)
        names = {claim.label for claim in claims}
        if self.scheme.normal in names and names & self._diseases:
            raise AnswerError("calls the report both normal and abnormal")
        return claims

    def _evidence(self, sentences: Sentences, claim: Claim) -> Evidence:
        label, start, end, suspected = claim
        return {
            "start": start,
            "end": end,
            "text": sentences.text[start:end],
            "certainty": "normal" if label == self.scheme.normal else "suspected" if suspected else "present",
            "concept": None,
            "site": None,
            "side": None,
            "sentence": sentences.quote(start, end),
        }


def load(
    folder: Path,
    *,
    vocabulary: Sequence[str | Path] = (),
    language: str | None = None,
    scheme: str | Path | None = None,
) -> LlmLabeler:
    labeler = _load(folder, read_manifest(folder)["id"], load_vocabulary(tuple(map(Path, vocabulary))), language)
    if scheme and load_scheme(scheme).names != labeler.scheme.names:
        raise ShokenError(f"{folder} asks only for the labels of {labeler.scheme.name}. Leave out --scheme.")
    return labeler


@lru_cache(maxsize=4)
def _load(folder: Path, _model_id: str, vocabulary: Vocabulary, language: str | None) -> LlmLabeler:
    return LlmLabeler(folder, vocabulary, language)

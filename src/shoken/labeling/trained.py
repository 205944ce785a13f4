"""The second paper's labeler, from a folder that ``shoken train labeler`` wrote, run by ONNX Runtime."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Final, cast

import numpy as np

from shoken.errors import ShokenError, failure
from shoken.extraction.folder import open_session, read_manifest
from shoken.extraction.network import TOKENIZER
from shoken.extraction.subwords import Subwords
from shoken.formats.readers.demographics import age_for_labeler
from shoken.labeling.scheme import Label, Scheme, load_scheme
from shoken.labeling.screening import Screen
from shoken.languages import language_data
from shoken.languages.detection import detect_language
from shoken.languages.sections import body_of, find_sections
from shoken.schema.labelled import Labelled
from shoken.schema.records import Report
from shoken.vocabulary import load_vocabulary

#: What each encoder reads. The name is also that of its ONNX file.
REPORT: Final = "report"
CLINICAL: Final = "clinical"


def texts_of(record: Report) -> dict[str, str]:
    """The findings and impression for one encoder; sex, age, clinical fields and history for the other."""
    text = record["text"]
    sections = find_sections(text, record.get("sections", ()))
    age = age_for_labeler(str(record.get("age") or ""))
    fields = [record.get("sex"), age, record.get("clinical_description"), record.get("clinical_diagnosis")]
    history = [text[s["start"] : s["end"]] for s in sections if s["label"] == "history"]
    return {REPORT: body_of(text, sections), CLINICAL: "。".join(dict.fromkeys(str(f) for f in fields + history if f))}


def sure_language(text: str) -> str:
    """The language, or nothing if in doubt: a few ideographs with no kana can pass for Japanese."""
    language = detect_language(text) or ""
    script = language_data("language").get(language, {}).get("own_script")
    return "" if script and not re.search(script, text) else language


def directions(names: Sequence[str], normal: str | None) -> list[float]:
    """How a long text's rows combine: by the highest score, as one mention is enough, but for normality the lowest."""
    return [-1.0 if name == normal else 1.0 for name in names]


class TrainedLabeler:
    def __init__(self, folder: Path, language: str | None = None) -> None:
        manifest = read_manifest(folder)
        saved = manifest["scheme"]
        labels = {label[0]: Label(*label) for label in saved["labels"]}
        self.scheme = Scheme(saved["name"], labels, saved["parents"], saved["normal"], fingerprint=manifest["id"])
        self.fingerprint = f"{manifest['id']} {language}"
        self._beside_normal: list[str] = manifest["beside_normal"]
        self._languages: list[str] = manifest["languages"]
        self._screen = Screen(manifest["id"], load_vocabulary(), language)
        self._subwords = Subwords(folder / TOKENIZER)
        self._encoders = {part: open_session(folder / f"{part}.onnx") for part in manifest["encoders"]}
        self._directions = np.array(directions(self.scheme.names, self.scheme.normal))

    def __call__(self, report: Report) -> Labelled:
        record = self._screen(report)
        chances: dict[str, float] = {}
        if record["status"] == "ok" and self._is_foreign(record["text"]):
            record |= {"status": "unsupported_language", "reason": "the model was trained on another language"}
        elif record["status"] == "ok":
            try:
                chances = self.probabilities(record)
            except Exception as error:  # one report must not stop a run
                record["status"], record["reason"] = failure(error)
        names = [name for name, chance in chances.items() if chance > 0.5]
        if not set(names) <= {self.scheme.normal, *self._beside_normal}:
            names = [name for name in names if name != self.scheme.normal]
        labels = {
            "labels": names,
            "parents": self.scheme.parents_of(names),
            "probabilities": {name: round(chance, 4) for name, chance in chances.items()},
            "evidence": {},
            "scheme": self.scheme.name,
        }
        return cast(Labelled, {"id": record["id"], "status": record["status"], **labels, **record, **labels})

    def _is_foreign(self, text: str) -> bool:
        return not self._screen.language and sure_language(text) not in ("", *self._languages)

    def probabilities(self, record: Report) -> dict[str, float]:
        """Each label's own output, before the normal label yields to the diseases."""
        texts, total = texts_of(record), np.zeros(len(self._directions))
        for part, encoder in self._encoders.items():
            (tokens,) = self._subwords.encode([texts[part]])
            rows = [  # one at a time, so that a long report needs no more memory than a short one
                encoder.run(None, {"tokens": ids[None], "mask": mask[None]})[0][0, : len(total)]
                for ids, mask in zip(tokens.ids, tokens.mask, strict=True)
            ]
            total += (np.array(rows) * self._directions).max(axis=0) * self._directions
        return dict(zip(self.scheme.names, (0.5 + 0.5 * np.tanh(total / 2)).tolist(), strict=True))


def load(
    folder: Path,
    *,
    vocabulary: Sequence[str | Path] = (),
    language: str | None = None,
    scheme: str | Path | None = None,
) -> TrainedLabeler:
    labeler = _load(folder, read_manifest(folder)["id"], language)
    if vocabulary:
        raise ShokenError(f"{folder} is a trained labeler, which uses no vocabulary. Leave out --vocabulary.")
    if scheme and load_scheme(scheme).names != labeler.scheme.names:
        raise ShokenError(f"{folder} gives only the labels it was trained on, those of {labeler.scheme.name}.")
    return labeler


@lru_cache(maxsize=1)
def _load(folder: Path, _model_id: str, language: str | None) -> TrainedLabeler:
    return TrainedLabeler(folder, language)

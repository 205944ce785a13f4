"""Model folders: ``model.json`` says what the files beside it are."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from shoken.errors import ShokenError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FORMAT_VERSION = 2
#: What a structurer's folder of format 1 leaves unsaid.
_FORMAT_1 = {
    "labels": [
        *("finding", "diagnosis", "characteristics", "temporal_change", "segment", "measurement_result"),
        *("measurement_item", "quantity", "advice", "other", "unassessable", "normal", "value"),
    ],
    "signs": ["+", "-", "?"],
    "plain": False,
}
SHIPPED = Path(__file__).parent / "shipped"
#: On one thread, a sum and a layer norm take a tenth of the time of the operator that fuses them.
_SLOWER_FUSED = ["SkipLayerNormFusion"]


def locate(model: str | Path | None) -> Path:
    """The folder that a ``--model`` value names; ``shipped`` and None are the model in the package."""
    return SHIPPED if model in (None, "shipped") else Path(model or "")


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = orjson.loads((folder / "model.json").read_bytes())
        version = manifest["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ShokenError(f"{folder} is not a shoken model folder: it has no readable model.json") from error
    if version not in (1, FORMAT_VERSION):
        raise ShokenError(f"{folder} has model format {version}; this shoken reads 1 and 2. Upgrade shoken.")
    return _FORMAT_1 | manifest if version == 1 and manifest.get("kind") == "structurer" else manifest


def write_manifest(folder: Path, *, name: str, kind: str, files: Iterable[Path], **details: Any) -> None:
    """Finish a model folder. The model's id is its name and a digest of the ``files`` that decide its answers."""
    digest = hashlib.sha256()
    for path in sorted(files):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    manifest = {"format_version": FORMAT_VERSION, "kind": kind, "id": f"{name}-{digest.hexdigest()[:8]}", **details}
    (folder / "model.json").write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def open_session(path: Path) -> "InferenceSession":
    """An ONNX Runtime session on one thread: reports, not operators, are what runs in parallel."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # every report has another length
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSED)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ShokenError(f"{path} is missing or damaged") from error

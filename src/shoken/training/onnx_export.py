"""A trained structurer as a model folder."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import orjson
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import save_file
from torch import Tensor, nn

from shoken.errors import ShokenError
from shoken.extraction.features import CharacterFeatures
from shoken.extraction.folder import open_session, write_manifest
from shoken.extraction.linking import span_table
from shoken.extraction.network import TOKENIZER
from shoken.languages.folding import fold_with_offsets
from shoken.training.output import finishing
from shoken.training.torch_network import StructurerModel

#: A model is traced on the first text. The second, of another length, checks that the trace holds for any.
PROBES = ("S4: 8mm cyst.", "Rt. S6: 12x9mm GGN (new), s/o AIS. No effusion.")


def save_structurer(model: StructurerModel, folder: Path, name: str) -> None:
    recipe, features = model.eval().recipe, model.features
    with finishing(folder) as scratch, torch.no_grad():
        tagged = [_inputs(model, text) for text in PROBES]
        starts, ends, labels = np.array([[0, 3, 6, 9], [2, 5, 8, 12], [1, 0, 1, 0]])
        spans = torch.tensor(span_table(fold_with_offsets(PROBES[1]), starts, ends, labels, plain=recipe.plain))[None]
        linked = [
            (inputs if recipe.relations else {"states": model.tagger(*inputs.values())[1]}) | {"spans": spans[:, :n]}
            for n, inputs in enumerate(tagged, 3)
        ]
        outputs = ["links"] if recipe.relations else ["signs", "links"]
        export_onnx(model.tagger, tagged, ["scores", "states"], scratch / "tagger.onnx", quantize=recipe.quantize)
        export_onnx(model.linker, linked, outputs, scratch / "linker.onnx", quantize=recipe.quantize)
        if isinstance(features, CharacterFeatures):
            (scratch / "features.json").write_bytes(orjson.dumps(features.to_json()))
        else:
            features.save(scratch / TOKENIZER)
        files = [path for path in scratch.iterdir() if path.is_file()]
        # Only fine-tuning reads these, and half precision keeps the wheel small.
        save_file({key: value.half() for key, value in model.state_dict().items()}, scratch / "weights.safetensors")
        details: dict[str, object] = {"labels": model.labels.names, "signs": model.labels.signs}
        details |= {"window": recipe.window, "plain": recipe.plain, "recipe": asdict(recipe)}
        if model.crf:
            details["transitions"] = model.crf.transitions.tolist()
        write_manifest(scratch, name=name, kind="structurer", files=files, **details)


def _inputs(model: StructurerModel, text: str) -> dict[str, Tensor]:
    folded = fold_with_offsets(text)
    if isinstance(model.features, CharacterFeatures):
        return {"rows": torch.from_numpy(model.features.encode(folded, np.zeros((0, 4), dtype=np.int64)))[None]}
    return {name: torch.from_numpy(array) for name, array in model.features.subwords.inputs([(text, folded)]).items()}


def export_onnx(
    module: nn.Module,
    examples: Sequence[dict[str, Tensor]],
    outputs: Sequence[str],
    path: Path,
    *,
    quantize: bool = False,
) -> None:
    """Write a module as an ONNX file, traced on the first example and checked against torch on the others.

    Rows of tokens come in any number, and other inputs as a batch of one. All are of any length.
    """
    axes = {name: {1: f"{name}_length"} | ({0: "rows"} if name in ("tokens", "mask") else {}) for name in examples[0]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(examples[0].values()),
            str(path),
            input_names=list(axes),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,  # the newer exporter unrolls an LSTM to the example's length
        )
    session = open_session(path)
    for example in examples[1:]:
        found = session.run(None, {name: tensor.numpy() for name, tensor in example.items()})
        for exported, wanted in zip(found, module(*example.values()), strict=True):
            if not np.allclose(exported, wanted.detach().numpy(), rtol=1e-2, atol=1e-2):
                raise ShokenError("This encoder cannot be exported to ONNX: the export gives other answers than torch.")
    if quantize:
        logging.disable(logging.WARNING)  # it logs advice on the root logger
        try:
            # Seven-bit weights cannot overflow on processors that lack VNNI.
            quantize_dynamic(
                path,
                path,
                op_types_to_quantize=["LSTM", "Gather"],
                weight_type=QuantType.QInt8,
                per_channel=True,
                reduce_range=True,
            )
        finally:
            logging.disable(logging.NOTSET)

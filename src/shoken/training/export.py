"""A trained structurer as a model folder."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import orjson
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import save_file
from torch import Tensor, nn

from shoken.extraction.features import COLUMNS
from shoken.extraction.folder import write_manifest
from shoken.training.network import StructurerModel


def save_structurer(model: StructurerModel, folder: Path, name: str) -> None:
    recipe = model.recipe
    rows = torch.ones((1, 9, len(COLUMNS)), dtype=torch.long)
    spans = torch.tensor([[[0, 2, 4, 0, 0], [3, 5, 0, 0, 0], [6, 8, 1, 0, 0]]])
    states = model.tagger(rows)[1].detach()
    files = [folder / "tagger.onnx", folder / "linker.onnx", folder / "features.json"]
    export_onnx(model.tagger, {"rows": rows}, ["scores", "states"], files[0], quantize=recipe.quantize)
    export_onnx(
        model.linker, {"states": states, "spans": spans}, ["signs", "links"], files[1], quantize=recipe.quantize
    )
    files[2].write_bytes(orjson.dumps(model.features.to_json()))
    # Only fine-tuning reads these, and half precision keeps the wheel small.
    save_file({key: value.half() for key, value in model.state_dict().items()}, folder / "weights.safetensors")
    write_manifest(folder, name=name, kind="structurer", files=files, window=recipe.window, recipe=asdict(recipe))


def export_onnx(
    module: nn.Module, inputs: dict[str, Tensor], outputs: Sequence[str], path: Path, *, quantize: bool = False
) -> None:
    """Write a module that takes a batch of one, of any length, as an ONNX file."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {1: f"{name}_length"} for name in inputs},
            opset_version=17,
            dynamo=False,  # the newer exporter unrolls an LSTM to the example's length
        )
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

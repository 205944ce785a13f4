from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from shoken.cli import options as o
from shoken.cli.train import Settings, announce
from shoken.errors import needs_extra


def pretrain(
    inputs: o.Inputs,
    *,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The encoder folder to write.")],
    start: Annotated[
        str | None, Option("--from", metavar="NAME|FOLDER", help="Continue this Hugging Face encoder.")
    ] = None,
    layers: Annotated[int | None, Option(min=1, metavar="N", help="Layers; otherwise 12, or all of --from.")] = None,
    width: Annotated[
        int | None, Option(min=64, metavar="N", help="A new encoder's width, a multiple of 64; otherwise 768.")
    ] = None,
    vocabulary_size: Annotated[
        int | None, Option(min=16, metavar="N", help="The most tokens in a new encoder; otherwise 3930.")
    ] = None,
    length: Annotated[
        int | None, Option(min=32, max=512, metavar="N", help="The tokens a new encoder reads at once; otherwise 512.")
    ] = None,
    settings: Settings,
    reading: o.Reading,
) -> None:
    """Pre-train an encoder on reports that have no annotations."""
    from dataclasses import replace

    from shoken.formats.readers import read_reports
    from shoken.training.output import check_output
    from shoken.training.recipe import PretrainingRecipe

    if start and (width or vocabulary_size or length):
        raise BadParameter("--from keeps that encoder's width, vocabulary and length")
    if width and width % 64:
        raise BadParameter("give a multiple of 64", param_hint="--width")
    check_output(output, start)
    recipe = PretrainingRecipe(start, layers)
    recipe = replace(
        recipe,
        length=length or recipe.length,
        width=width or recipe.width,
        vocabulary_size=vocabulary_size or recipe.vocabulary_size,
        schedule=recipe.schedule.changed(**settings),
    )
    with needs_extra("train"):
        from shoken.training import pretraining

    texts = (report["text"] for report in read_reports(inputs, reading) if report.get("status", "ok") == "ok")
    pretraining.pretrain(texts, output, recipe)
    announce(output, "--encoder")

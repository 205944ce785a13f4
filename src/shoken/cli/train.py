from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from shoken.cli import options as o
from shoken.errors import needs_extra

train = Typer(help="Train a model on annotated reports.", no_args_is_help=True)


@train.command()
def structurer(
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Annotated reports: records, markup, or folders of them.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The model folder to write.")],
    epochs: Annotated[int | None, Option(min=1, help="Passes over the data.")] = None,
    seed: int = 0,
    vocabulary: o.Terms = None,
) -> None:
    """Train a model that finds entities, signs and relations."""
    from shoken.formats.annotated import read_annotated
    from shoken.training.recipe import Recipe
    from shoken.vocabulary import load_vocabulary

    with needs_extra("train"):
        from shoken.training.structurer import train_structurer

    recipe = Recipe()
    recipe = replace(recipe, schedule=replace(recipe.schedule, epochs=epochs or recipe.schedule.epochs, seed=seed))
    train_structurer(read_annotated(data), output, recipe, load_vocabulary(tuple(vocabulary or ())))

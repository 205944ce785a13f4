"""Train a model on annotated reports."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option, echo

from shoken.cli import options as o
from shoken.cli.display import print_json, print_table
from shoken.errors import needs_extra

Data = Annotated[
    list[Path],
    Argument(metavar="DATA...", help="Annotated reports: records, markup, brat folders or a database of corrections."),
]
Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")]
Layers = Annotated[int | None, Option(min=1, metavar="N", help="Keep only the encoder's lowest N layers, for speed.")]


def _schedule(
    epochs: Annotated[int | None, Option(min=1, metavar="N", help="Passes over the data.")] = None,
    batch_size: Annotated[int | None, Option(min=1, metavar="N", help="Texts for each step.")] = None,
    at_once: Annotated[
        int | None, Option(min=1, metavar="N", help="Texts in memory at once; lower it if memory runs out.")
    ] = None,
    learning_rate: Annotated[float | None, Option(min=1e-9, max=1, metavar="RATE", help="The peak rate.")] = None,
    head_learning_rate: Annotated[
        float | None, Option(min=1e-9, max=1, metavar="RATE", help="The rate of new layers on a pretrained encoder.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32, metavar="N", help="The seed of every random choice.")] = 0,
) -> dict[str, Any]:
    return locals()


#: Changes to a recipe's schedule; None leaves a setting as the recipe has it.
Settings = Annotated[dict[str, Any], _schedule]


def structurer(
    data: Data,
    *,
    output: Output,
    start: Annotated[
        str | None, Option("--from", metavar="shipped|FOLDER", help="Fine-tune this model; best for few reports.")
    ] = None,
    rehearsal: Annotated[
        bool, Option(help="With --from, keep what the model knows. Turn it off if DATA is its whole corpus and more.")
    ] = True,
    recipe: Annotated[
        str | None,
        Option(metavar="characters|paper|joint", help="What to build; otherwise joint with --encoder, or characters."),
    ] = None,
    encoder: Annotated[str | None, Option(metavar="NAME|FOLDER", help="A Hugging Face encoder to start from.")] = None,
    layers: Layers = None,
    settings: Settings,
    vocabulary: o.Terms = None,
) -> None:
    """Train a model that finds entities, signs and relations."""
    from shoken.evaluation.gold import read_gold
    from shoken.training.output import check_output
    from shoken.training.recipe import choose_recipe
    from shoken.vocabulary import load_vocabulary

    if start and (recipe or encoder or layers):
        raise BadParameter("--from keeps that model's recipe and encoder; leave out --recipe, --encoder and --layers")
    chosen = choose_recipe(recipe, encoder, layers).rescheduled(**settings)
    check_output(output, start, encoder)
    records, terms = read_gold(data), load_vocabulary(tuple(vocabulary or ()))
    with needs_extra("train"):
        if start:
            from shoken.training.finetuning import fine_tune

            fine_tune(records, output, start, terms, rehearse=rehearsal, **settings)
        else:
            from shoken.training.structurer_training import train_structurer

            train_structurer(records, output, chosen, terms)
    announce(output, "--model")


def labeler(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Labelled reports: records, markup or a database.")],
    *,
    output: Output,
    encoder: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FOLDER", help="A Hugging Face encoder; repeat it to compare several, each in a subfolder."
        ),
    ] = None,
    scheme: o.Scheme = None,
    dual: Annotated[bool, Option(help="Read sex, age and the clinical fields with a second encoder.")] = True,
    hierarchy: Annotated[bool, Option(help="Also learn the labels' parents.")] = True,
    ablations: Annotated[
        bool, Option("--ablations", help="Train with and without each of these two, each in a subfolder.")
    ] = False,
    test: Annotated[
        list[Path] | None, Option(exists=True, help="Labelled reports to score each model on; repeatable.")
    ] = None,
    layers: Layers = None,
    settings: Settings,
    json: o.Json = False,
) -> None:
    """Train a model that labels whole reports, or several to compare."""
    from shoken.evaluation.gold import read_gold
    from shoken.evaluation.label_scores import evaluate_labeler
    from shoken.labeling import load_scheme
    from shoken.training.recipe import LabelerRecipe

    with needs_extra("train"):
        from shoken.training.comparison import train_each, variants

    base = LabelerRecipe(encoder_layers=layers, dual=dual, hierarchy=hierarchy)
    recipes = variants(base, encoder or [base.encoder], ablations=ablations, **settings)
    given = read_gold(test, "labels", scheme) if test else None
    records, labels = read_gold(data, "labels", scheme), load_scheme(scheme)
    labels.check_labels([*records, *(given or ())])
    held_out = train_each(records, given, output, recipes, labels)
    scores = {name or output.name: evaluate_labeler(held_out, model=output / name) for name in recipes if held_out}
    if json:
        print_json(scores)
    elif scores:
        rows = (
            [name, *(result["labels"][mean][rate] for rate in ("f1", "kappa") for mean in ("macro", "weighted"))]
            for name, result in scores.items()
        )
        print_table(f"{len(held_out):,} test reports", ("Model", "F1", "Weighted F1", "Kappa", "Weighted kappa"), rows)
    announce(output / next(iter(recipes)), "--model")


train = (structurer, labeler)


def announce(folder: Path, option: str) -> None:
    echo(f"Done. Use it with: {option} {folder}", err=True)

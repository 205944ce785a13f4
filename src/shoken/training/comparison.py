"""Several labelers from one command: the second paper's ablations (Table 7) and encoders (Table 8)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from shoken.errors import ShokenError
from shoken.labeling.scheme import Scheme
from shoken.schema.records import Report
from shoken.training.labeler import examples_of, train_labeler
from shoken.training.output import check_output
from shoken.training.pretrained import Source
from shoken.training.recipe import LabelerRecipe

#: Name to whether it is dual, and whether it learns the hierarchy.
ABLATIONS = {"full": (True, True), "no-hierarchy": (True, False), "no-dual": (False, True), "baseline": (False, False)}


def variants(
    recipe: LabelerRecipe, encoders: Sequence[str], *, ablations: bool = False, **settings: Any
) -> dict[str, LabelerRecipe]:
    """A recipe for each encoder and ablation, by the name of its subfolder. ``settings`` change the schedule."""
    if ablations and not (recipe.dual and recipe.hierarchy):
        raise ShokenError("--ablations tries both switches, so leave out --no-dual and --no-hierarchy.")
    switches = ABLATIONS if ablations else {"": (recipe.dual, recipe.hierarchy)}
    stems = [re.sub(r"[^\w.-]", "-", Path(encoder).resolve().name) for encoder in encoders]
    if len({stem.lower() for stem in stems}) < len(stems):
        stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    return {
        "-".join(filter(None, [stem if len(stems) > 1 else "", name])): replace(
            recipe, encoder=encoder, dual=dual, hierarchy=hierarchy, schedule=recipe.schedule.changed(**settings)
        )
        for stem, encoder in zip(stems, encoders, strict=True)
        for name, (dual, hierarchy) in switches.items()
    }


def train_each(
    records: Sequence[Report],
    test: Sequence[Report] | None,
    folder: Path,
    recipes: Mapping[str, LabelerRecipe],
    scheme: Scheme,
) -> Sequence[Report]:
    """Train each recipe, and give the reports to test on. A comparison with none in ``test`` holds out a tenth."""
    if test is None and len(recipes) > 1:
        shuffled = Random(next(iter(recipes.values())).schedule.seed).sample(records, len(records))
        test, records = shuffled[::10], [record for position, record in enumerate(shuffled) if position % 10]
    # Whatever is wrong must show now, not after hours of training.
    for name, recipe in recipes.items():
        check_output(folder / name, recipe.encoder)
    for reports in filter(None, (records, test)):
        examples_of(reports, scheme)
    for encoder in {recipe.encoder for recipe in recipes.values()}:
        Source(encoder)
    for name, recipe in recipes.items():
        train_labeler(records, folder / name, recipe, scheme)
    return test or []

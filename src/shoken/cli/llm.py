"""Write a model folder that asks a language model, for --model."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from shoken.cli import options as o

if TYPE_CHECKING:
    from shoken.llm.llm_settings import Settings

Examples = Annotated[
    list[Path] | None, Argument(metavar="[EXAMPLES]...", help="Annotated reports to draw the examples from.")
]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")]
Seed = Annotated[int, Option(metavar="N", help="Decides which examples are drawn.")]


def _settings(
    endpoint: Annotated[str, Option(metavar="URL", help="An OpenAI-compatible API, such as http://localhost:8000/v1.")],
    name: Annotated[str, Option(metavar="MODEL", help="The model's name at that endpoint.")],
    timeout: Annotated[float, Option(metavar="SECONDS", help="How long to wait for one answer.")] = 120.0,
    retries: Annotated[int, Option(metavar="N", help="Further tries after a rate limit, time-out or fault.")] = 3,
    option: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A request field, such as max_tokens=4000; KEY= leaves one out. Repeatable."),
    ] = None,
) -> "Settings":
    import orjson

    from shoken.llm.llm_settings import Settings

    options: dict[str, object] = {"temperature": 0}
    for pair in option or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise BadParameter("write it as KEY=VALUE", param_hint="--option")
        try:
            options[key] = orjson.loads(value)
        except ValueError:
            options[key] = value
    return Settings(endpoint, name, timeout, retries, {key: value for key, value in options.items() if value != ""})


Endpoint = Annotated["Settings", _settings]


def structurer(
    examples: Examples = None,
    *,
    output: Folder,
    settings: Endpoint,
    shots: Annotated[int, Option(min=0, metavar="N", help="How many reports to show as examples.")] = 20,
    seed: Seed = 0,
) -> None:
    """A few-shot model that finds entities, signs and relations."""
    from shoken.evaluation.gold import read_gold
    from shoken.llm.examples import structurer_examples, structurer_prompt

    shown = structurer_examples(read_gold(examples) if examples else [], shots, seed)
    _write(output, "llm-structurer", replace(settings, prompt=structurer_prompt(), examples=shown))


def labeler(
    examples: Examples = None,
    *,
    output: Folder,
    settings: Endpoint,
    shots: Annotated[int, Option(min=0, metavar="N", help="How many examples to show of each label.")] = 2,
    seed: Seed = 0,
    scheme: o.Scheme = None,
    vocabulary: o.Terms = None,
) -> None:
    """A few-shot model that labels reports."""
    from shoken.evaluation.gold import read_gold
    from shoken.extraction.structurer import load_structurer
    from shoken.labeling.scheme import load_scheme, scheme_file
    from shoken.llm.examples import labeler_examples, labeler_prompt

    labels, records = load_scheme(scheme), read_gold(examples, "labels", scheme) if examples else []
    shown, short = labeler_examples(records, labels, load_structurer(vocabulary=vocabulary or ()), shots, seed)
    if examples and short:
        print(f"Fewer than {shots} usable examples of: {'; '.join(short)}.", file=sys.stderr)
    settings = replace(settings, prompt=labeler_prompt(labels), examples=shown)
    _write(output, "llm-labeler", settings, scheme_file(scheme))


llm = (structurer, labeler)


def _write(folder: Path, kind: str, settings: "Settings", scheme: Path | None = None) -> None:
    from shoken.llm.llm_settings import ENDPOINT, write_folder

    write_folder(folder, kind, settings, scheme)
    print(
        f"Wrote {folder} with {len(settings.examples):,} examples; nothing has been sent.\n"
        f"To let it send reports, set the environment variable {ENDPOINT} to {settings.endpoint}",
        file=sys.stderr,
    )

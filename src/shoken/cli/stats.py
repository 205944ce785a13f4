from typing import Annotated

from typer import Option

from shoken.cli import options as o
from shoken.cli.analyze import Annotations
from shoken.cli.display import print_json, print_table


def stats(
    data: Annotations,
    words: Annotated[bool, Option("--words", help="Also count Japanese words, with MeCab and IPADIC.")] = False,
    json: o.Json = False,
) -> None:
    """Count the entities, relations and graphs of annotated reports."""
    from shoken.evaluation.corpus_statistics import corpus_statistics
    from shoken.evaluation.gold import read_gold

    result = corpus_statistics(read_gold(data), words=words)
    if json:
        print_json(result)
        return
    for part in ("entities", "relations"):
        rows = ([name, own["count"], own["unique"], ", ".join(own["examples"])] for name, own in result[part].items())
        print_table(part.capitalize(), ("", "count", "unique", "most frequent"), rows)
    rows = (
        [name, own["reports"], *(f"{own['mean'][k]:.1f}" if k in own["mean"] else None for k in result["mean"])]
        for name, own in (*result["facilities"].items(), ("all", result))
    )
    print_table("Averages a report", ("facility", "reports", *result["mean"]), rows)

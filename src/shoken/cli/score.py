from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_records, print_scores, print_table

_TITLES = {"ce": "CE", "ce_macro": "CE macro", "finding": "Finding"}


def score(
    generated: Annotated[Path, Argument(metavar="GENERATED", help="The generated reports: a table, file or folder.")],
    reference: Annotated[Path, Argument(metavar="REFERENCE", help="The true reports, with the same ids.")],
    *,
    baseline: Annotated[Path | None, Option(help="A second system's reports, for a paired test.")] = None,
    details: Annotated[bool, Option("--details", help="Also list each report's missed and invented findings.")] = False,
    generated_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of generated text, where it is not the references'.")
    ] = None,
    job: o.Labeling,
    resamples: Annotated[int, Option(min=0, max=100_000, help="For the intervals and the test; 0 for neither.")] = 1000,
    seed: Annotated[int, Option(min=0)] = 0,
    reading: o.Reading,
    execution: o.Workers,
    json: o.Json = False,
) -> None:
    """Score generated reports for clinical accuracy."""
    from dataclasses import replace

    from shoken.evaluation.generated.system_scores import score_reports
    from shoken.formats.readers import read_reports

    own = replace(reading, columns={**reading.columns, "text": generated_column}) if generated_column else reading
    result = score_reports(
        list(read_reports([generated], own)),
        list(read_reports([reference], reading)),
        list(read_reports([baseline], own)) if baseline else None,
        job=job,
        resamples=resamples,
        seed=seed,
        execution=execution,
    )
    if json:
        print_json(result)
    else:
        _show(result, details)


def _show(result: dict[str, Any], details: bool) -> None:
    names = [name for name, value in result.items() if isinstance(value, float)]
    rows = ([_title(name), result[name], _range(result["intervals"].get(name))] for name in names)
    print_table("Scores × 100 (CE is clinical efficacy)", ("", "score", "95% interval"), rows)
    if baseline := result.get("baseline"):
        shown = (
            b | {"": _title(name), "95% interval": _range(b.get("interval")), "p": f"{b['p']:.3f}" if "p" in b else ""}
            for name, b in baseline.items()
        )
        print_records("Against the baseline", ("", "score", "difference", "95% interval", "p"), shown)
    print_scores("Labels", result["labels"])
    if details:
        kinds = ("missed", "invented")
        errors = ({"id": r["id"], "error": kind, **f} for r in result["per_report"] for kind in kinds for f in r[kind])
        print_records("Errors", ("id", "error", "text", "concept", "side", "reason"), errors)
    failed, skipped = sum(result["failed_generations"].values()), list(result["skipped_references"])
    print(f"{result['reports']:,} reports; {failed:,} empty or failed, which count as missing everything.")
    if skipped:
        print(f"Left out, as their references could not be read: {len(skipped):,}. --json lists them.")
    print(f"Model: {result['model']}. Scheme: {result['scheme']}. Micro-averaged; suspected counts as positive.")


def _title(name: str) -> str:
    group, _, rate = name.rpartition("_")
    if group in _TITLES:
        return f"{_TITLES[group]} {rate.replace('f1', 'F1')}"
    return "CIDEr-D" if name == "cider" else name.upper().replace("_", "-")


def _range(limits: list[float] | None) -> str | None:
    return f"{100 * limits[0]:.1f} to {100 * limits[1]:.1f}" if limits else None

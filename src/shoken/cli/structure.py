from shoken.cli import options as o
from shoken.cli.display import print_json


def structure(
    inputs: o.Inputs,
    model: o.Model = None,
    vocabulary: o.Terms = None,
    language: o.Language = None,
    encoding: o.Encoding = None,
    text_column: o.TextColumn = None,
    id_column: o.IdColumn = None,
    column: o.Columns = None,
) -> None:
    """Turn reports into finding graphs."""
    from shoken.batch.jobs import StructureJob
    from shoken.formats.readers import read_reports

    process = StructureJob(model, tuple(vocabulary or ()), language).load()
    for report in read_reports(inputs, o.read_options(encoding, text_column, id_column, column)):
        print_json(process(report))

"""A text file: one report."""

from collections.abc import Iterator

from shoken.formats.readers.source import MAX_CHARACTERS, Source, unreadable
from shoken.schema.records import Report


def read(source: Source) -> Iterator[Report]:
    lines, size = [], 0
    for line in source.lines():
        lines.append(line)
        if (size := size + len(line)) > MAX_CHARACTERS:
            reason = f"the file has more than {MAX_CHARACTERS:,} characters"
            yield {**unreadable(source.label, "", reason), "status": "over_limit", "source": source.name}
            return
    yield {"id": source.label, "id_generated": True, "text": "".join(lines), "source": source.name}

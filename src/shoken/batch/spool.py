"""Output that a killed run can carry on with.

Finished chunks wait in the journal ``OUT.partial``, by number. Each is kept with a digest of the reports it was made
from, so a later run reuses exactly those whose input is unchanged.
"""

import zlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import orjson

from shoken import __version__
from shoken.batch.destinations import Output
from shoken.batch.jobs import Job
from shoken.batch.journal import Journal
from shoken.batch.processing import Chunk, digest_of
from shoken.formats.record_files import Format, to_json
from shoken.schema.records import Report


class SpooledOutput(Output):
    def __init__(self, path: Path, job: Job, form: Format) -> None:
        self._path, self._format = path, form
        self._fingerprint = f"{__version__} {job.fingerprint()}"
        self._chunks, self._finished = 0, False
        self.encode = partial(_compressed, form)
        self.resumed = Counter()
        self._journal = Journal(path.with_name(f"{path.name}.partial"), path)

    def select(self, reports: Iterator[Report]) -> Iterator[Report]:
        while entry := self._journal.get(b"%d" % self._chunks):
            fingerprint, digest, statuses = orjson.loads(entry[: entry.index(b"\n")])
            waiting = list(islice(reports, sum(statuses.values())))
            if (fingerprint, digest) != (self._fingerprint, digest_of(waiting)):
                yield from waiting
                break
            self.resumed += Counter(statuses)
            self._chunks += 1
        yield from reports

    def write(self, chunk: Chunk) -> None:
        heading = to_json([self._fingerprint, chunk.digest, chunk.statuses])
        self._journal.put(b"%d" % self._chunks, heading + chunk.payload)
        self._chunks += 1

    def finish(self) -> None:
        self._journal.commit()
        with self._journal.explained():
            self._format.assemble(self._path, self._payloads)
        self._finished = True

    def close(self) -> None:
        self._journal.close(keep=not self._finished)

    def _payloads(self) -> Iterator[bytes]:
        for number in range(self._chunks):
            yield zlib.decompress((self._journal.get(b"%d" % number) or b"").partition(b"\n")[2])


def _compressed(form: Format, records: list[Report]) -> bytes:
    return zlib.compress(form.encode(records), 1)

"""The vocabulary and label schemes of a database. It keeps the user's own files, so no later command needs them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from shoken.formats.writers.localised import Wording
from shoken.labeling import Scheme, load_scheme, shipped_schemes
from shoken.store.bulk import insert
from shoken.store.connection import Connection, Database, reading
from shoken.vocabulary import Vocabulary, load_vocabulary
from shoken.vocabulary.term_files import read_tables

Files = tuple[tuple[Path, bytes], ...]


@dataclass(frozen=True)
class Knowledge:
    """It holds only the files' bytes, so it is cheap to send to a worker."""

    vocabulary_files: Files = ()
    scheme_files: Files = ()

    @classmethod
    def of(cls, connection: Connection) -> "Knowledge":
        rows = connection.execute("FROM user_files").fetchall()
        return cls(*(tuple((Path(n), c) for kind, n, c in rows if kind == own) for own in ("vocabulary", "scheme")))

    @property
    def vocabulary(self) -> Vocabulary:
        return _vocabulary(self.vocabulary_files)

    @property
    def schemes(self) -> dict[str, Scheme]:
        """By name: the shipped ones and the user's."""
        return _schemes(self.scheme_files)

    def wording(self, language: str | None) -> Wording | None:
        return Wording(language, self.vocabulary) if language else None

    def with_files(self, vocabulary: Iterable[str | Path], schemes: Iterable[str | Path] = ()) -> "Knowledge":
        """Any vocabulary files take the place of the earlier ones. Schemes add up, as reports keep their own."""
        return Knowledge(_added((), vocabulary) or self.vocabulary_files, _added(self.scheme_files, schemes))

    def store(self, connection: Connection) -> None:
        if self != Knowledge.of(connection):
            connection.execute("DELETE FROM user_files")
            for kind, files in (("vocabulary", self.vocabulary_files), ("scheme", self.scheme_files)):
                insert(connection, "user_files", [(kind, str(path), content) for path, content in files])
        vocabulary = self.vocabulary
        if connection.execute("SELECT vocabulary FROM shoken").fetchall() == [(vocabulary.fingerprint,)]:
            return
        connection.execute("DELETE FROM concepts; DELETE FROM concept_ancestors")
        connection.execute("UPDATE shoken SET vocabulary = ?", [vocabulary.fingerprint])
        concepts = [c for c in vocabulary.concepts.values() if c.kind not in ("word", "unit", "part")]
        names = [(c.id, c.kind, *(vocabulary.name(c.id, code) for code in ("en", "ja", "zh"))) for c in concepts]
        insert(connection, "concepts", names)
        pairs = [(c.id, ancestor) for c in concepts for ancestor in (c.id, *vocabulary.ancestors(c.id))]
        insert(connection, "concept_ancestors", pairs)


def wording_of(database: Database, language: str | None) -> Wording | None:
    with reading(database) as connection:
        return Knowledge.of(connection).wording(language)


def _added(files: Files, paths: Iterable[str | Path]) -> Files:
    return tuple((dict(files) | {Path(path).resolve(): Path(path).read_bytes() for path in paths}).items())


@lru_cache(maxsize=4)
def _vocabulary(files: Files) -> Vocabulary:
    return Vocabulary(read_tables(files)) if files else load_vocabulary()


@lru_cache(maxsize=4)
def _schemes(files: Files) -> dict[str, Scheme]:
    schemes = [load_scheme(name) for name in shipped_schemes()]
    for name, content in files:
        with TemporaryDirectory() as folder:
            Path(folder, name.name).write_bytes(content)
            schemes.append(load_scheme(Path(folder, name.name)))
    return {scheme.name: scheme for scheme in schemes}

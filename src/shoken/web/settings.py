"""What one server was started with."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Request

from shoken.batch.jobs import StructureJob
from shoken.errors import ShokenError
from shoken.store.connection import reading
from shoken.store.knowledge import Knowledge
from shoken.store.tally import Tally


class NoDatabaseError(ShokenError):
    """The server was started without a database."""


@dataclass
class Settings:
    #: Only ever a path: each request opens and closes the file, so a load can have it in between.
    path: Path | None = None
    job: StructureJob = field(default_factory=StructureJob)
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    #: Buys the token once. It goes to the browser on a command line, which other users of the machine can read.
    ticket: str | None = field(default_factory=secrets.token_urlsafe, repr=False)
    #: The filters of the page's tabs, in memory only.
    tabs: dict[UUID, dict[str, Any]] = field(default_factory=dict, repr=False)
    #: Of the requests being worked on, by the names that the page gave them.
    tallies: dict[str, Tally] = field(default_factory=dict, repr=False)

    @property
    def database(self) -> Path:
        if self.path is None:
            raise NoDatabaseError("This needs a database. Start the server with one: shoken serve NAME.duckdb")
        return self.path

    def knowledge(self, *, stored: bool) -> Knowledge:
        """The terms and label schemes of the database, or those for reports that are not in it."""
        if not stored:
            return Knowledge().with_files(self.job.vocabulary)
        with reading(self.database) as connection:
            return Knowledge.of(connection)


async def _of_request(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


Served = Annotated[Settings, Depends(_of_request)]

"""The API's routes, and what they share."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field, model_validator

from shoken.formats.record_files import to_json
from shoken.languages import language_data

EXAMPLES = [data["example"] for data in language_data("language").values() if "example" in data]
#: A query parameter of downloads: the language of headings and names.
Headings = Literal["ja", "zh", "en"] | None
Table = Literal["csv", "xlsx", "parquet"]


class Body(BaseModel):
    """A misspelt field is an error, since a filter dropped in silence gives a wrong answer."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _is_text(cls, data: object) -> object:
        try:
            to_json(data)
        except TypeError:
            raise ValueError("it holds half of a surrogate pair, or something else that is no valid JSON") from None
        return data


class Paged(Body):
    limit: int = Field(50, ge=0, le=10_000)
    offset: int = Field(0, ge=0)


def answer(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")


def download(name: str, write: Callable[[Path], None]) -> Response:
    """What ``write`` puts in a file of this name. The file is gone before the answer is sent."""
    with TemporaryDirectory(prefix="shoken-") as folder:
        write(path := Path(folder, name))
        content = path.read_bytes()
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)

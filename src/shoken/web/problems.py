"""The API's errors, which all have one shape."""

from starlette.responses import JSONResponse

from shoken.errors import ColumnError, LimitError, ShokenError
from shoken.formats.readers.files import printable
from shoken.store.connection import BusyError
from shoken.store.corrections import AmendedError, ConflictError
from shoken.store.reports import NotFoundError
from shoken.web.settings import NoDatabaseError

_ERRORS = {
    ConflictError: (409, "conflict"),
    AmendedError: (409, "amended"),
    BusyError: (503, "busy"),
    ColumnError: (400, "choose_column"),
    LimitError: (413, "limit"),
    NoDatabaseError: (404, "no_database"),
    NotFoundError: (404, "not_found"),
}


def problem(status: int, code: str, message: str, **more: object) -> JSONResponse:
    return JSONResponse({"code": code, "message": message, **more}, status)


def refusal(error: ShokenError, **more: object) -> JSONResponse:
    status, code = next((found for kind, found in _ERRORS.items() if isinstance(error, kind)), (400, "invalid"))
    if error.cause:
        values = [value if isinstance(value, int) else printable(str(value)) for value in error.parameters]
        more |= {"cause": error.cause, "parameters": values}
    if isinstance(error, ColumnError):
        more["columns"] = list(map(printable, error.columns))
    return problem(status, code, str(error), **more)

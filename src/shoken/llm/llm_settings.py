"""What a language model's folder holds, and the rule that its endpoint is used only if the user names it too."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from shoken.errors import ShokenError
from shoken.extraction.folder import write_manifest
from shoken.formats.atomic import write_file

ENDPOINT = "SHOKEN_LLM_ENDPOINT"
API_KEY = "SHOKEN_LLM_API_KEY"
PROXY = "SHOKEN_LLM_PROXY"
#: Nothing else may go into a request: gateways read other fields, such as ``api_base``, as where to forward it.
OPTIONS = ("temperature", "top_p", "seed", "max_tokens", "max_completion_tokens", "reasoning_effort")

#: Plain enough to be shown, read aright and pasted into a shell; and no place for a password or a key.
_URL = re.compile(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w.~/-]*)?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Settings:
    endpoint: str
    model: str
    timeout: float = 120.0
    retries: int = 3
    options: dict[str, Any] = field(default_factory=dict)
    prompt: str = ""
    #: Questions with their right answers.
    examples: list[tuple[str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not _URL.fullmatch(self.endpoint):
            raise ShokenError(
                f"An endpoint is a plain URL such as http://localhost:8000/v1, and a key goes in {API_KEY}."
            )
        if unknown := [name for name in self.options if name not in OPTIONS]:
            raise ShokenError(f"There is no request option {unknown[0]!r}; choose from {', '.join(OPTIONS)}.")
        if not (self.timeout > 0 and self.retries >= 0):
            raise ShokenError("The time-out must be above 0, and the retries at least 0.")

    @property
    def id(self) -> str:
        """Changes with anything that could change an answer, also when the folder is edited."""
        deciding = [self.endpoint, self.model, self.options, self.prompt, self.examples]
        return f"{self.model}-{hashlib.sha256(orjson.dumps(deciding)).hexdigest()[:8]}"

    def check_named(self) -> None:
        """A folder can come from anyone, so it alone never decides where reports go, not even to this machine."""
        if os.environ.get(ENDPOINT, "").strip().rstrip("/") != self.endpoint.rstrip("/"):
            raise ShokenError(
                f"This model would send report text to {self.endpoint} (model {self.model!a}). "
                f"If reports may go there, set the environment variable {ENDPOINT} to that address."
            )


def write_folder(folder: Path, kind: str, settings: Settings, scheme: Path | None = None) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / "llm.json").is_file():
        raise ShokenError(f"{folder} holds other files. Name a new folder.")
    fields = {name: value for name, value in vars(settings).items() if name != "prompt"}
    files = {"llm.json": orjson.dumps(fields, option=orjson.OPT_INDENT_2), "prompt.txt": settings.prompt.encode()}
    if scheme:
        files["scheme.toml"] = scheme.read_bytes()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_file(folder / name, content)
    write_manifest(folder, name="llm", kind=kind, files=[folder / name for name in files])


def read_folder(folder: Path) -> Settings:
    try:
        fields = orjson.loads((folder / "llm.json").read_text(encoding="utf-8-sig"))
        fields["examples"] = [(str(question), str(answer)) for question, answer in fields["examples"]]
        return Settings(**fields, prompt=(folder / "prompt.txt").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise ShokenError(f"{folder} has no readable llm.json and prompt.txt; write it with shoken llm.") from error

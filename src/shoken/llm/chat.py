"""Asking the endpoint, and nobody else."""

import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

from shoken.errors import LimitError, ShokenError, needs_extra
from shoken.llm.grounding import AnswerError
from shoken.llm.llm_settings import API_KEY, PROXY, Settings

with needs_extra("llm"):
    import openai

T = TypeVar("T")

MAX_CHARACTERS = 20_000

_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)
_FENCED = re.compile(r"```[a-z]*\s(.*?)```", re.DOTALL)


class Chat:
    def __init__(self, settings: Settings) -> None:
        settings.check_named()
        self.settings = settings
        # Proxy variables and redirects would each let someone other than the user choose who gets the reports.
        transport = openai.DefaultHttpxClient(
            trust_env=False,
            follow_redirects=False,
            proxy=os.environ.get(PROXY) or None,
            event_hooks={"request": [_own_headers]},
        )
        self._client = openai.OpenAI(
            base_url=settings.endpoint,
            api_key="unused",
            timeout=settings.timeout,
            max_retries=settings.retries,
            http_client=transport,
        )
        self._opening = [_message("system", settings.prompt)]
        for question, answer in settings.examples:
            self._opening += [_message("user", question), _message("assistant", answer)]
        self._check_reachable()

    def ask(self, question: str, ground: Callable[[str], T]) -> T:
        """What ``ground`` makes of the answer. After an `AnswerError`, the model is told why and tries again."""
        if len(question) > MAX_CHARACTERS:
            raise LimitError(f"a language model is sent at most {MAX_CHARACTERS:,} characters at once")
        messages = [*self._opening, _message("user", question)]
        answer = self._complete(messages)
        try:
            return ground(answer)
        except AnswerError as error:
            complaint = f"That cannot be used: {error}. {error.detail}\nAnswer again, in the required form only."
        return ground(self._complete([*messages, _message("assistant", answer), _message("user", complaint)]))

    def _complete(self, messages: list[Any]) -> str:
        """Servers quote the request in their errors, so only the status is passed on."""
        self.settings.check_named()
        try:
            reply = self._client.chat.completions.create(
                model=self.settings.model, messages=messages, extra_body=self.settings.options
            )
            ending, answer = reply.choices[0].finish_reason, reply.choices[0].message.content
        except openai.APITimeoutError:
            raise ShokenError(f"the endpoint did not answer within {self.settings.timeout:g} s") from None
        except openai.APIConnectionError:
            raise ShokenError("the endpoint could not be reached") from None
        except openai.APIStatusError as error:
            raise ShokenError(f"the endpoint answered with HTTP status {error.status_code}") from None
        except (openai.OpenAIError, ValueError, TypeError, LookupError, AttributeError):
            raise ShokenError("the endpoint's reply is not a chat completion") from None
        if ending in ("length", "content_filter"):
            raise ShokenError(f"the answer was cut short ({ending})")
        if not isinstance(answer, str):
            raise ShokenError("the endpoint's reply holds no answer")
        answer = _THOUGHTS.sub("", answer)
        return (fenced[1] if (fenced := _FENCED.search(answer)) else answer).strip()

    def _check_reachable(self) -> None:
        """Stop a run before it starts, not fail its every report. Not all servers list models, and none has to."""
        try:
            self._client.with_options(max_retries=0).models.with_raw_response.list()
        except openai.APIConnectionError:
            raise ShokenError(
                f"{self.settings.endpoint} cannot be reached. Is the server running? A proxy is used only from {PROXY}."
            ) from None
        except openai.APIStatusError as error:
            if error.status_code == 401:
                raise ShokenError(f"{self.settings.endpoint} wants a valid key in {API_KEY}.") from None


def _message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _own_headers(request: Any) -> None:
    """Undo what the client takes from OPENAI_ variables: they are meant for another service."""
    for name in set(request.headers) - set(_HEADERS):
        del request.headers[name]
    request.headers["host"] = request.url.netloc.decode()
    if key := os.environ.get(API_KEY, "").strip():
        request.headers["authorization"] = f"Bearer {key}"

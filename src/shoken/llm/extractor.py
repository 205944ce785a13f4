"""A language model as an extractor: it copies a section of a report, and marks it up on the way."""

from functools import partial
from pathlib import Path

from shoken.extraction.extractor import Extractor
from shoken.llm.chat import Chat
from shoken.llm.examples import section_as_markup
from shoken.llm.grounding import ground_markup
from shoken.llm.llm_settings import read_folder
from shoken.schema.marks import Mark


class LlmExtractor(Extractor):
    def __init__(self, folder: Path) -> None:
        self._chat = Chat(read_folder(folder))
        self.id = self._chat.settings.id

    def extract(self, text: str, language: str) -> list[Mark]:
        return self._chat.ask(section_as_markup(text, []), partial(ground_markup, text))

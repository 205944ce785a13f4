"""What a pretrained encoder reads: its own tokens, each tied to the characters that it came from."""

import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from shoken.errors import ShokenError, needs_extra
from shoken.extraction.features import Ints
from shoken.languages.folding import LINE_BREAK, Folded, fold, fold_with_offsets

#: The inputs of an exported encoder, in order.
INPUTS = ("tokens", "mask", "owners", "places")

_REACH = 4
#: How many kinds of place a character can have: by its distance from both ends of its token, and the gap before it.
PLACES = 2 * _REACH + LINE_BREAK + 1
_STOPS = frozenset("。!;\n")


class Tokens(NamedTuple):
    """Token ids in padded rows that each fit the encoder."""

    ids: Ints
    mask: Ints
    #: For each token of the text, its position in the flattened rows, and its first character.
    positions: Ints
    starts: Ints


class Subwords:
    """A tokenizer saved in a folder, with a ``layout.json`` that says how its rows are framed."""

    def __init__(self, folder: Path) -> None:
        self._fast = self._slow = None
        with needs_extra("bert"):
            try:
                layout = orjson.loads((folder / "layout.json").read_bytes())
                if layout["fast"]:
                    from tokenizers import Tokenizer

                    self._fast = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
                    self._fast.no_truncation()
                    self._fast.no_padding()
                else:
                    from transformers import AutoTokenizer

                    self._slow = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            except ModuleNotFoundError:
                raise
            except Exception as error:  # the tokenizers library raises plain exceptions
                raise ShokenError(f"{folder} is missing or damaged") from error
        self._opening: list[int] = layout["opening"]
        self._closing: list[int] = layout["closing"]
        self._padding: int = layout["padding"]
        #: How many tokens of text fit in one row.
        self.room: int = layout["limit"] - len(self._opening) - len(self._closing)

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        """Each text's rows, all of one width; positions count through the rows of all the texts."""
        split = [self._split(text) for text in texts]
        cuts = [list(self._cuts(text, starts)) for text, (_, starts) in zip(texts, split, strict=True)]
        width = len(self._opening) + len(self._closing) + max(end - start for own in cuts for start, end in own)
        encoded, before = [], 0
        for (ids, starts), own in zip(split, cuts, strict=True):
            rows = np.full((len(own), max(width, 1)), self._padding, dtype=np.int64)
            mask, positions = np.zeros_like(rows), np.zeros(len(ids), dtype=np.int64)
            for row, (start, end) in enumerate(own):
                framed = [*self._opening, *ids[start:end], *self._closing]
                rows[row, : len(framed)], mask[row, : len(framed)] = framed, 1
                positions[start:end] = np.arange(end - start) + (before + row) * width + len(self._opening)
            before += len(own)
            encoded.append(Tokens(rows, mask, positions, starts))
        return encoded

    def inputs(self, windows: Sequence[tuple[str, Folded]]) -> dict[str, Ints]:
        """The encoder's inputs for windows, each given with the text that its offsets count in.

        Every folded character gets the state of the token that holds it, and its place in that token. Tags are
        therefore given to characters, and an entity can end inside a token.
        """
        encoded = self.encode([text[window.starts[0] : window.ends[-1]] for text, window in windows])
        owners = np.zeros((len(windows), max(len(window.text) for _, window in windows)), dtype=np.int64)
        places = np.zeros((*owners.shape, 3), dtype=np.int64)
        for item, ((_, window), tokens) in enumerate(zip(windows, encoded, strict=True)):
            token = np.maximum(tokens.starts.searchsorted(window.starts - window.starts[0], side="right") - 1, 0)
            order = np.arange(len(token))
            if len(tokens.positions):
                owners[item, order] = tokens.positions[token]
            places[item, order, 0] = np.minimum(order - token.searchsorted(token), _REACH - 1)
            places[item, order, 1] = np.minimum(token.searchsorted(token, side="right") - order, _REACH) + _REACH - 1
            places[item, order, 2] = window.gaps + 2 * _REACH
        return dict(zip(INPUTS, (*stack(encoded), owners, places), strict=True))

    def _split(self, text: str) -> tuple[list[int], Ints]:
        """Token ids, and where each starts in ``text``."""
        forms = [unicodedata.normalize("NFKC", c) for c in text.encode(errors="replace").decode()]
        origins = np.repeat(np.arange(len(text) + 1), [*map(len, forms), 1])
        plain = "".join(forms)
        if self._fast is not None:
            encoding = self._fast.encode(plain, add_special_tokens=False)
            return encoding.ids, origins[[start for start, _ in encoding.offsets]]
        assert self._slow is not None
        pieces = self._slow.tokenize(plain, verbose=False)
        spelt = ["\ufffd" if p == self._slow.unk_token else p.removeprefix("##").replace("▁", "") for p in pieces]
        return np.ravel(self._slow.convert_tokens_to_ids(pieces)).tolist(), origins[align(spelt, plain)]

    def _cuts(self, text: str, starts: Ints) -> Iterator[tuple[int, int]]:
        """The tokens of each row. A row ends with a sentence, if one ends in its second half."""
        done = 0
        while len(starts) - done > self.room:
            latest = range(done + self.room, done + self.room // 2, -1)
            end = next((at for at in latest if text[starts[at] - 1] in _STOPS), latest.start)
            yield done, end
            done = end
        yield done, len(starts)


def stack(encoded: Sequence[Tokens]) -> tuple[Ints, Ints]:
    """The ids and the mask of all rows."""
    return np.concatenate([tokens.ids for tokens in encoded]), np.concatenate([tokens.mask for tokens in encoded])


def align(pieces: Sequence[str], text: str) -> Ints:
    """Where each piece starts in the text, for a tokenizer that does not say, and may have respelt or dropped some."""
    folded, spellings = fold_with_offsets(text), [fold(piece) for piece in pieces]
    spelt, written = "".join(spellings), folded.text
    at = np.full(len(spelt) + 1, len(written))
    done = here = 0
    while done < len(spelt) and here < len(written):
        if spelt[done] == written[here]:
            at[done], done, here = here, done + 1, here + 1
            continue
        # Look only a little ahead for the place where they agree again, which keeps a long text quick.
        ahead = SequenceMatcher(None, spelt[done : done + 40], written[here : here + 80], autojunk=False)
        skipped, passed, _ = ahead.get_matching_blocks()[0]
        at[done : done + skipped] = here + np.arange(skipped) * passed // max(skipped, 1)
        done, here = done + skipped, here + passed
    firsts = np.cumsum([0, *map(len, spellings)])[:-1]
    offsets: Ints = np.append(folded.starts, len(text))[at[firsts]]
    return offsets

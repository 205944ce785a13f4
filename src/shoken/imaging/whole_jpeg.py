"""JPEG decoding that notices lost data. The decoder makes up what is missing, and skips what is left over, unsaid."""

import re
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from shoken.imaging.dicom_files import UNREADABLE, UnusableError

_START_OF_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_RESTART = re.compile(rb"\xff+[\xd0-\xd7]")
_MARKER = re.compile(rb"\xff[^\x00\xff]")
_FILLER = bytes(range(37, 101))
#: What a lost disk sector leaves.
_HOLE = bytes(256)


def decode_whole_jpeg(frame: bytes, *, lossy: bool) -> NDArray[Any]:
    """A sound stream needs all of its bytes and no others, which decoding it again with some changed will tell."""
    end = frame.rfind(_END)
    if end < 0:
        raise UnusableError(UNREADABLE, "the pixels are cut short")
    pixels = imagecodecs.jpeg8_decode(frame)
    # Lossless decoding is slow, so it is repeated only where a row ends in the mid-grey that stands for missing data.
    last = pixels[:, -1]
    made_up = (pixels[:, -2:] == last[:, None]).all(axis=1) & (last >= 128) & (last & (last - 1) == 0)
    if lossy or made_up.any() or _HOLE in frame:
        start = frame.rfind(_START_OF_SCAN, 0, end) + 2
        head, scan = frame[:start], frame[start:end]
        order = [marker[1] - 0xD0 for marker in _MARKER.findall(scan)]
        longer = _RESTART.sub(lambda marker: _FILLER + marker[0], scan) + _FILLER
        if order != [n % 8 for n in range(len(order))] or not _gives(head + longer, pixels):
            raise UnusableError(UNREADABLE, "part of the pixels is missing")
        body = scan.rstrip(b"\0\xff")
        if not order and len(body) > 4 * len(_FILLER) and _gives(head + body[: -len(_FILLER)] + _FILLER, pixels):
            raise UnusableError(UNREADABLE, "part of the pixels is damaged")
    return pixels


def _gives(stream: bytes, pixels: NDArray[Any]) -> bool:
    return np.array_equal(imagecodecs.jpeg8_decode(stream + _END), pixels)

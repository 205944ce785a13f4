"""JPEG decoding that notices lost data. The decoder makes up what is missing, and skips what is left over, unsaid."""

import re
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from shoken.imaging.dicom_files import UNREADABLE, UnusableError

_START_OF_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_BASELINE, _EXTENDED, _INTERVAL = 0xC0, 0xC1, 0xDD
_RESTART = re.compile(rb"\xff+[\xd0-\xd7]")
_MARKER = re.compile(rb"\xff[^\x00\xff]")
_FILLER = bytes(range(37, 101))
#: What a lost disk sector leaves.
_HOLE = bytes(256)


def decode_whole_jpeg(frame: bytes, *, lossy: bool) -> NDArray[Any]:
    """A sound stream needs all of its bytes and no others, which decoding it again with some changed will tell.

    That is slow, so it is done only where the first decoding leaves a doubt.
    """
    end = frame.rfind(_END)
    if end < 0:
        raise UnusableError(UNREADABLE, "the pixels are cut short")
    pixels, doubtful = _decode_lossy(frame) if lossy else _decode_lossless(frame)
    if doubtful or _HOLE in frame:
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


def _decode_lossless(frame: bytes) -> tuple[NDArray[Any], bool]:
    """The pixels, and whether a row ends in the mid-grey that stands for missing data."""
    pixels = imagecodecs.jpeg8_decode(frame)
    last = pixels[:, -1]
    return pixels, bool(
        ((pixels[:, -2:] == last[:, None]).all(axis=1) & (last >= 128) & (last & (last - 1) == 0)).any()
    )


def _decode_lossy(frame: bytes) -> tuple[NDArray[Any], bool]:
    """The pixels, and whether the data may end in the wrong block, which asking for a row of blocks too many shows."""
    segments, at = {}, 2
    while frame[at] == 0xFF and frame[at + 1] not in (0xFF, _START_OF_SCAN[1]):
        segments[frame[at + 1]] = at + 4
        at += 2 + int.from_bytes(frame[at + 2 : at + 4])
    if not (size := segments.get(_BASELINE) or segments.get(_EXTENDED)):
        return imagecodecs.jpeg8_decode(frame), True
    grey, rows = 1 << frame[size] - 1, int.from_bytes(frame[size + 1 : size + 3])
    taller = (rows + 15) // 8 * 8
    pixels = imagecodecs.jpeg8_decode(b"".join((frame[: size + 1], taller.to_bytes(2), memoryview(frame)[size + 3 :])))
    # The decoder makes up the block in which the data runs out, and leaves those after it mid-grey.
    empty = (pixels[::8, ::8] == grey) & (pixels[7::8, ::8] == grey) & (pixels[3::8, ::8] == grey)
    if _INTERVAL in segments and (interval := int.from_bytes(frame[segments[_INTERVAL] :][:2])):
        blocks = empty[:-1].ravel()
        return pixels[:rows], bool(blocks[interval - 1 :: interval].any() or blocks[-1])
    return pixels[:rows], bool(empty[-1, 0] or not empty[-1, 1:].all())


def _gives(stream: bytes, pixels: NDArray[Any]) -> bool:
    return np.array_equal(imagecodecs.jpeg8_decode(stream + _END), pixels)

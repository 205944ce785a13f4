"""JPEG decoding that notices lost data. The decoder makes up what is missing, and skips what is left over, unsaid."""

import re
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from shoken.imaging.dicom_files import UNREADABLE, UnusableError

_START_OF_SCAN, _END = b"\xff\xda", b"\xff\xd9"
#: The markers of the segments that give the size, and of the one that gives the restart interval.
_LOSSY, _LOSSLESS, _INTERVAL = (0xC0, 0xC1), (0xC3,), 0xDD
_RESTART = re.compile(rb"\xff+[\xd0-\xd7]")
_MARKER = re.compile(rb"\xff[^\x00\xff]")
_FILLER = bytes(range(37, 101))


def decode_whole_jpeg(frame: bytes, *, lossy: bool) -> NDArray[Any]:
    """A sound stream needs all of its bytes and no others, which decoding it again with some changed will tell.

    That is slow, so it is done only where the first decoding leaves a doubt.
    """
    end = frame.rfind(_END)
    if end < 0:
        raise UnusableError(UNREADABLE, "the pixels are cut short")
    pixels, doubtful = _decode(frame, end, lossy)
    if doubtful:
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


def _decode(frame: bytes, end: int, lossy: bool) -> tuple[NDArray[Any], bool]:
    """The pixels, and whether the data may end in the wrong place, which asking for a few rows too many shows.

    The decoder makes up the block, or the lossless row, in which the data runs out, and leaves the rest mid-grey.
    """
    segments, at = {}, 2
    while frame[at] == 0xFF and frame[at + 1] not in (0xFF, _START_OF_SCAN[1]):
        segments[frame[at + 1]] = at + 4
        at += 2 + int.from_bytes(frame[at + 2 : at + 4])
    if not (size := max(segments.get(kind, 0) for kind in (_LOSSY if lossy else _LOSSLESS))):
        return imagecodecs.jpeg8_decode(frame), True
    grey, rows = 1 << frame[size] - 1, int.from_bytes(frame[size + 1 : size + 3])
    interval = int.from_bytes(frame[segments[_INTERVAL] : segments[_INTERVAL] + 2]) if _INTERVAL in segments else 0
    taller, tail = ((rows + 15) // 8 * 8, b"") if lossy else (rows + 1, b"" if interval else _FILLER[:4])
    parts = (frame[: size + 1], taller.to_bytes(2), memoryview(frame)[size + 3 : end], tail, _END)
    pixels = imagecodecs.jpeg8_decode(b"".join(parts))
    if lossy:
        empty = (pixels[::8, ::8] == grey) & (pixels[7::8, ::8] == grey) & (pixels[3::8, ::8] == grey)
        if interval:
            return pixels[:rows], bool(empty[:-1].ravel()[interval - 1 :: interval].any() or empty[-2, -1])
        return pixels[:rows], bool(empty[-1, 0] or not empty[-1, 1:].all())
    if interval:
        return pixels[:rows], bool((pixels[:rows, -2:] == grey).all(axis=1).any())
    # The tail gives the first few pixels of the extra row, and the made-up ones after them rise or fall evenly.
    uneven = np.diff(pixels[-1].astype(np.uint8), 2)
    return pixels[:rows], bool(not uneven[:48].any() or uneven[48:].any())


def _gives(stream: bytes, pixels: NDArray[Any]) -> bool:
    return np.array_equal(imagecodecs.jpeg8_decode(stream + _END), pixels)

"""Stored pixels to 8-bit grey: rescale, window, then invert (DICOM PS3.3 C.11)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from shoken.imaging.dicom_files import values

Floats = NDArray[np.float64]
#: Rows looked up at a time, so that numpy's widened indices stay in the processor's cache.
_BAND = 16


def to_grey(pixels: NDArray[Any], data: Dataset, *, exact: bool = False) -> NDArray[np.uint8]:
    """The image as it is meant to be seen. ``exact`` reads a LINEAR window as LINEAR_EXACT."""
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.itemsize > 2:
        return _greys(pixels.astype(np.int64), pixels, data, exact)
    # Working out each of the 65,536 patterns once is a hundredth of the work of doing each pixel.
    patterns = pixels.view(f"u{pixels.itemsize}")
    every = np.arange(256**pixels.itemsize).astype(pixels.dtype)
    table = _greys(every.astype(np.int64), pixels, data, exact)
    grey = np.empty(pixels.shape, np.uint8)
    for row in range(0, len(grey), _BAND):
        table.take(patterns[row : row + _BAND], out=grey[row : row + _BAND], mode="clip")
    return grey


def _greys(patterns: NDArray[np.int64], pixels: NDArray[Any], data: Dataset, exact: bool) -> NDArray[np.uint8]:
    measured, padding = _rescale(patterns, data), np.zeros(patterns.shape, np.bool_)
    centres, widths = values(data, "WindowCenter"), values(data, "WindowWidth")
    if centres and widths and centres[0] != "" and float(widths[0] or 0) > 0:
        function = str(data.get("VOILUTFunction") or "LINEAR").upper()
        level = _window(measured, float(centres[0]), float(widths[0]), function, exact)
    elif tables := values(data, "VOILUTSequence"):
        level = _look_up(measured, tables[0], data) / (2 ** tables[0].LUTDescriptor[2] - 1)
    else:
        used, padding = np.unique(pixels).astype(np.int64), _is_padding(patterns, data)
        present = _rescale(used if (spare := _is_padding(used, data)).all() else used[~spare], data)
        level = (measured - present.min()) / (np.ptp(present) or 1)
    level = level.clip(0, 1)
    # The Presentation LUT Shape, where there is one, already says what MONOCHROME1 would (C.7.6.1).
    shape = data.get("PresentationLUTShape")
    if shape == "INVERSE" or (shape != "IDENTITY" and data.PhotometricInterpretation == "MONOCHROME1"):
        level = 1 - level
    level[padding] = 0
    return (level * 255 + 1e-9).astype(np.uint8)


def _is_padding(patterns: NDArray[np.int64], data: Dataset) -> NDArray[np.bool_]:
    """Pixels that only fill the image out to a rectangle (C.7.5.1.1.2)."""
    ends = [*values(data, "PixelPaddingValue"), *values(data, "PixelPaddingRangeLimit")]
    if not ends:
        return np.zeros(patterns.shape, np.bool_)
    # As bit patterns, since writers mix up the signed and unsigned forms of these elements.
    numbers = [int.from_bytes(end, "little") if isinstance(end, bytes) else end for end in ends]
    limits, stored = _stored(np.array(numbers, np.int64), data), _stored(patterns, data)
    return np.asarray((limits.min() <= stored) & (stored <= limits.max()))


def _stored(patterns: NDArray[np.int64], data: Dataset) -> NDArray[np.int64]:
    """Drop the unused bits, which may hold an overlay, and restore the sign."""
    bits = int(data.BitsStored)
    spare = max(int(data.get("HighBit") or 0) + 1 - bits, 0)
    stored: NDArray[np.int64] = (patterns >> spare) & (2**bits - 1)
    if data.get("PixelRepresentation"):
        stored -= (stored >> (bits - 1)) << bits
    return stored


def _rescale(patterns: NDArray[np.int64], data: Dataset) -> Floats:
    """Apply the Modality LUT (C.11.1)."""
    stored = _stored(patterns, data)
    if tables := values(data, "ModalityLUTSequence"):
        return _look_up(stored, tables[0], data)
    slope, intercept = float(data.get("RescaleSlope") or 1), float(data.get("RescaleIntercept") or 0)
    return np.asarray(stored * slope + intercept, np.float64)


def _window(x: Floats, centre: float, width: float, function: str, exact: bool) -> Floats:
    """C.11.2.1.2 and C.11.2.1.3, onto 0 to 1 and not yet clipped."""
    if function == "SIGMOID":
        return 0.5 + np.tanh(2 * (x - centre) / width) / 2
    if exact or function == "LINEAR_EXACT" or width < 1:
        return (x - centre) / width + 0.5
    if width == 1:
        return (x > centre - 0.5).astype(np.float64)
    return (x - (centre - 0.5)) / (width - 1) + 0.5


def _look_up(x: NDArray[Any], table: Dataset, data: Dataset) -> Floats:
    count, first, _ = table.LUTDescriptor
    entries = table.LUTData
    if isinstance(entries, bytes):
        word = "<u2" if data.original_encoding[1] else ">u2"
        entries = np.frombuffer(entries, "u1" if len(entries) < 2 * (count or 65536) else word)
    if first >= 32768 and x.min() < 0:  # a negative first value, written as unsigned
        first -= 65536
    found: Floats = np.asarray(entries, np.float64).take((x - first).astype(np.int64), mode="clip")
    return found

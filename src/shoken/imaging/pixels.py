"""The stored pixels of a single-frame greyscale image, in any of the usual transfer syntaxes."""

from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder

from shoken.imaging.dicom_files import UNREADABLE, UnusableError
from shoken.imaging.whole_jpeg import decode_whole_jpeg

#: A large radiograph has about 20 million.
MAX_PIXELS = 100_000_000


def stored_pixels(data: Dataset) -> NDArray[Any]:
    """Rows by columns of integers. Only their low Bits Stored bits count; the sign is `greys.to_grey`'s affair."""
    if data.PhotometricInterpretation not in ("MONOCHROME1", "MONOCHROME2") or data.get("SamplesPerPixel", 1) != 1:
        raise UnusableError("unsupported", "a colour image")
    if int(data.get("NumberOfFrames") or 1) > 1:
        raise UnusableError("unsupported", "several frames")
    if data.Rows * data.Columns > MAX_PIXELS:
        raise UnusableError("unsupported", f"more than {MAX_PIXELS:,} pixels")
    if "FloatPixelData" in data or "DoubleFloatPixelData" in data:
        raise UnusableError("unsupported", "floating-point pixels")
    syntax = data.file_meta.get("TransferSyntaxUID") or (
        uid.ImplicitVRLittleEndian if data.original_encoding[1] else uid.ExplicitVRBigEndian
    )
    if syntax in uid.UncompressedTransferSyntaxes:
        options: dict[str, Any] = {"view_only": True, "correct_unused_bits": False}
        return get_decoder(syntax).as_array(data, index=0, raw=True, **options)[0]
    pixels = _decompress(data, syntax, get_frame(data.PixelData, 0, number_of_frames=1))
    if pixels.shape != (data.Rows, data.Columns):
        raise UnusableError(UNREADABLE, "the pixels are not of the size that the header gives")
    return pixels


def _decompress(data: Dataset, syntax: uid.UID, frame: bytes) -> NDArray[Any]:
    if syntax == uid.RLELossless:
        kind = np.dtype(f"<u{data.BitsAllocated // 8}")
        return np.frombuffer(imagecodecs.dicomrle_decode(frame, kind), kind).reshape(data.Rows, data.Columns)
    if syntax in uid.JPEG2000TransferSyntaxes:
        return imagecodecs.jpeg2k_decode(frame, numthreads=1)
    if syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_decode(frame)
    if syntax in uid.JPEGTransferSyntaxes:
        return decode_whole_jpeg(frame, lossy=syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit))
    raise UnusableError("unsupported", "its transfer syntax")

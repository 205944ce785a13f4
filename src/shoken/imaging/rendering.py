"""One DICOM file to the bytes of a PNG."""

from pathlib import Path

from shoken.errors import needs_extra

with needs_extra("dicom"):
    import numpy as np
    from numpy.typing import NDArray
    from PIL import Image

    from shoken.imaging.dicom_files import opened
    from shoken.imaging.greys import to_grey
    from shoken.imaging.pixels import stored_pixels
    from shoken.imaging.png_encoding import encode_png


def render(path: Path, *, size: int | None = None, exact: bool = False) -> bytes:
    """An 8-bit greyscale PNG with no metadata, its longer side at most ``size``; or an `UnusableError`."""
    return as_png(read_grey(path, exact=exact), size)


def read_grey(path: Path, *, exact: bool) -> NDArray[np.uint8]:
    with opened(path, pixels=True) as data:
        return to_grey(stored_pixels(data), data, exact=exact)


def as_png(grey: NDArray[np.uint8], size: int | None) -> bytes:
    if size and size < max(grey.shape):
        height, width = (max(round(side * size / max(grey.shape)), 1) for side in grey.shape)
        grey = np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3))
    return encode_png(grey)

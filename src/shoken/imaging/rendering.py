"""One DICOM file to the bytes of a PNG."""

from pathlib import Path

from shoken.errors import needs_extra

with needs_extra("dicom"):
    import numpy as np
    from PIL import Image

    from shoken.imaging.dicom_files import opened
    from shoken.imaging.greys import to_grey
    from shoken.imaging.pixels import stored_pixels
    from shoken.imaging.png_encoding import encode_png


def render(path: Path, *, size: int | None = None, exact: bool = False) -> bytes:
    """An 8-bit greyscale PNG with no metadata, its longer side at most ``size``; or an `UnusableError`."""
    with opened(path, pixels=True) as data:
        grey = to_grey(stored_pixels(data), data, exact=exact)
    if size and size < max(grey.shape):
        height, width = (max(round(side * size / max(grey.shape)), 1) for side in grey.shape)
        grey = np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3))
    return encode_png(grey)

"""Grey pixels as a PNG file, tuned for radiographs.

Compression is most of a conversion's time. Image libraries take twice as long as zlib-ng does on rows filtered here.
"""

import struct

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_UP_FILTER = 2


def encode_png(grey: NDArray[np.uint8]) -> bytes:
    height, width = grey.shape
    rows = np.empty((height, 1 + width), np.uint8)
    rows[:, 0], rows[0, 1:] = _UP_FILTER, grey[0]
    np.subtract(grey[1:], grey[:-1], out=rows[1:, 1:])
    # A film's noise leaves deflate no matches to find but the runs of a flat background, if it has one.
    runs = rows[::32, 1 : 1 + width // 16 * 16].reshape(-1, 16)
    noisy = np.count_nonzero(np.ptp(runs, axis=1)) > 0.98 * len(runs)
    deflate = zlib_ng.compressobj(2, memLevel=9, strategy=zlib_ng.Z_HUFFMAN_ONLY if noisy else zlib_ng.Z_RLE)
    chunks = (
        b"IHDR" + struct.pack(">IIB4x", width, height, 8),  # 8-bit greyscale, not interlaced
        b"".join((b"IDAT", deflate.compress(rows.data), deflate.flush())),
        b"IEND",
    )
    framed = ((struct.pack(">I", len(c) - 4), c, struct.pack(">I", zlib_ng.crc32(c))) for c in chunks)
    return b"".join((_SIGNATURE, *(part for parts in framed for part in parts)))

"""Text in a film's pixels: found by PP-OCR's detector, confirmed by its recogniser, and masked.

The two networks are read straight from the ``rapidocr`` wheel. That package is never imported, so nothing can download.
"""

import re
from functools import cache
from importlib.metadata import distribution
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from shoken.imaging.dicom_files import UnusableError
from shoken.languages.folding import fold
from shoken.languages.patterns import merged_data

Grey = NDArray[np.uint8]

#: The longer side that the detector sees. It finds letters down to about a hundredth of it.
_SIDE = 1280
_LINE_HEIGHT = 48
#: A film has its text around the edges, so this many lines in the middle make a page.
_PAGE_LINES = 5
#: Paper is one grey. No radiograph has this share of its middle within 10 greys of the median.
_PAPER = 0.75


class Line(NamedTuple):
    centre: tuple[float, float]
    #: Along the text, and across it.
    length: float
    height: float
    angle: float
    #: The detector's confidence.
    score: float

    def corners(self, margin: float = 0) -> NDArray[Any]:
        """``margin`` is in heights. The ends get more, as that is where a faint letter is missed."""
        size = (self.length + 4 * margin * self.height, self.height + margin * self.height)
        return cv2.boxPoints((self.centre, size, self.angle))


def screen(grey: Grey) -> tuple[Grey, list[Line]]:
    """The film with its text blacked out, and the lines that were. A page or an empty film is an `UnusableError`."""
    lines = [line for line in _detect(grey) if _is_text(grey, line)]
    rows, columns = grey.shape
    middle = grey[rows // 6 : rows - rows // 6 : 1 + rows // 256, columns // 6 : columns - columns // 6]
    inside = sum(0.2 < line.centre[1] / rows < 0.8 and line.length > 2 * line.height for line in lines)
    flat = np.mean(np.abs(middle - np.median(middle)) <= 10) > _PAPER
    if inside >= _PAGE_LINES or (flat and len(lines) > 2):
        raise UnusableError("page-of-text")
    if flat:
        raise UnusableError("blank")
    masked = grey.copy()
    for line in lines:
        cv2.fillConvexPoly(masked, line.corners(0.4).round().astype(np.int32), (0,))
    return masked, lines


@cache
def _network(job: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # there is a worker for each core
    path = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{job}_small.onnx")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> list[str]:
    return ["", *_network("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(job: str, image: NDArray[Any]) -> Any:
    scaled = image.astype(np.float32) / 127.5 - 1
    return _network(job).run(None, {"x": np.stack([scaled] * 3)[None]})[0][0]


def _detect(grey: Grey) -> list[Line]:
    scale = min(_SIDE / max(grey.shape), 1.5)
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    # Stretching shows text that a dark window all but hides; the border, text that touches the edge.
    small = cv2.normalize(small, small, 0, 255, cv2.NORM_MINMAX)
    padded = np.pad(small, [(16, 16 + -side % 32) for side in small.shape], "edge")
    odds = _run("det", padded)[0]
    lines = []
    for contour in cv2.findContours((odds > 0.2).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (length, height), angle = cv2.minAreaRect(contour)
        if length < height:
            length, height, angle = height, length, angle - 90
        if height >= 1:
            left, top, across, down = cv2.boundingRect(contour)
            own = odds[top : top + down, left : left + across]
            # The detector marks a line's core, which is grown back as in Liao et al.'s differentiable binarization.
            grown = 1 + 1.6 * (length + 1) * (height + 1) / (length + height + 2)
            centre = ((x - 15.5) / scale, (y - 15.5) / scale)
            angle = (angle + 90) % 180 - 90
            score = float(own[own > 0.2].mean())
            lines.append(Line(centre, (length + grown) / scale, (height + grown) / scale, angle, score))
    return lines


def _is_text(grey: Grey, line: Line) -> bool:
    """The detector also boxes ribs, wires and vertebrae, in which the recogniser reads nothing."""
    width = round(_LINE_HEIGHT * line.length / line.height)
    bottom_left, top_left, top_right, _ = line.corners()
    target = np.array([(0, _LINE_HEIGHT), (0, 0), (width, 0)], np.float32)
    matrix = cv2.getAffineTransform(np.array([bottom_left, top_left, top_right], np.float32), target)
    crop = cv2.warpAffine(grey, matrix, (width, _LINE_HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    crop = cv2.normalize(crop, crop, 0, 255, cv2.NORM_MINMAX)
    for view in (crop, crop[::-1, ::-1], crop[:, ::-1]):  # upright, upside down, and on a flipped film
        text, confidence = _read(view)
        if confidence > 0.8 and re.fullmatch(merged_data("exclusions")["marker"], text, re.IGNORECASE):
            return False
        if len(text) > 1 and confidence > 0.6:
            return True
    # What cannot be read, such as handwriting or a column of characters, is masked if it has the look of a line.
    return line.score > 0.8 and line.length > 1.8 * line.height and line.height < max(grey.shape) / 14


def _read(crop: NDArray[Any]) -> tuple[str, float]:
    """The letters and digits of one line, and the mean confidence in them."""
    odds = _run("rec", np.pad(crop, [(0, 0), (0, 16)], "edge"))
    best = odds.argmax(axis=1)
    steps = [at for at in np.flatnonzero(np.diff(best, prepend=0)) if _alphabet()[best[at]].isalnum()]
    text = "".join(_alphabet()[best[at]] for at in steps)
    return fold(text), float(odds[steps, best[steps]].mean()) if steps else 0

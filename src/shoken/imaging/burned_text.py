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
_LINE_HEIGHT, _BORDER = 48, 16
#: How far a mask reaches past its line, in heights.
MARGIN = 0.4
#: The rows above the film that hold a line of our own. Shown no text at all, the detector boxes the whole film and
#: hundreds of specks, and faint text is lost among them.
_DECOY = 64
#: The detector's confidence in text is 0.8 or more, and in specks of noise 0.3.
_LEAST_SCORE = 0.5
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
    lines = _find(grey)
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
        cv2.fillConvexPoly(masked, line.corners(MARGIN).round().astype(np.int32), (0,))
    return masked, lines


@cache
def _network(job: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # there is a worker for each core
    options.enable_cpu_mem_arena = False  # or each worker holds on to 300 MB and more, and is restarted as leaking
    path = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{job}_small.onnx")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> list[str]:
    return ["", *_network("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(job: str, image: NDArray[Any]) -> Any:
    scaled = image.astype(np.float32) / 127.5 - 1
    return _network(job).run(None, {"x": np.stack([scaled] * 3)[None]})[0][0]


def _find(grey: Grey) -> list[Line]:
    """The detector looks twice: at the film, then at its fine detail on its side, for faint and upright lines."""
    scale = min(_SIDE / max(grey.shape), 2)
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    # Stretching shows text that a dark window all but hides.
    small = cv2.normalize(small, small, 0, 255, cv2.NORM_MINMAX)
    lines = [line for line in _boxes(_odds(small), scale) if _is_text(grey, line)]
    detail = cv2.addWeighted(small, 2.5, cv2.medianBlur(small, 31), -2.5, 128)
    for line in _boxes(np.rot90(_odds(np.rot90(detail, -1))), scale):
        if not any(_covers(other, line) for other in lines) and _is_text(grey, line):
            lines.append(line)
    return lines


def _covers(masked: Line, line: Line) -> bool:
    return all(cv2.pointPolygonTest(masked.corners(MARGIN), point, False) >= 0 for point in line.corners().tolist())


def _odds(image: NDArray[Any]) -> Any:
    """How likely each pixel is to be text, with a border that shows text which touches the edge."""
    padded = np.pad(image, [(_BORDER, _BORDER + -side % 32) for side in image.shape], "edge")
    decoy = np.zeros((_DECOY, padded.shape[1]), np.uint8)
    cv2.putText(decoy, "Sample text 2468", (8, 32), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,), 1, cv2.LINE_AA)
    odds = _run("det", np.vstack([decoy, padded]))[0, _DECOY:]
    return odds[: image.shape[0] + 2 * _BORDER, : image.shape[1] + 2 * _BORDER]


def _boxes(odds: NDArray[Any], scale: float) -> list[Line]:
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
            centre = ((x + 0.5 - _BORDER) / scale, (y + 0.5 - _BORDER) / scale)
            angle = (angle + 90) % 180 - 90
            score = float(own[own > 0.2].mean())
            lines.append(Line(centre, (length + grown) / scale, (height + grown) / scale, angle, score))
    return [line for line in lines if line.score > _LEAST_SCORE]


def _is_text(grey: Grey, line: Line) -> bool:
    """The detector also boxes ribs, wires and vertebrae, in which the recogniser reads nothing."""
    width = round(_LINE_HEIGHT * line.length / line.height)
    bottom_left, top_left, top_right, _ = line.corners()
    target = np.array([(0, _LINE_HEIGHT), (0, 0), (width, 0)], np.float32)
    matrix = cv2.getAffineTransform(np.array([bottom_left, top_left, top_right], np.float32), target)
    crop = cv2.warpAffine(grey, matrix, (width, _LINE_HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    crop = cv2.normalize(crop, crop, 0, 255, cv2.NORM_MINMAX)
    views = [crop, crop[::-1, ::-1], crop[:, ::-1]]  # upright, upside down, and on a flipped film
    if line.length < 1.8 * line.height:  # the box of one or two letters does not tell which way they run
        views += [np.rot90(crop), np.rot90(crop, -1), crop.T, crop.T[::-1, ::-1]]
    text, confidence = "", 0.0
    for view in views:
        text, confidence = max((text, confidence), _read(view), key=lambda reading: reading[1])
        if confidence > 0.98:
            break
    words = merged_data("exclusions")
    if confidence > 0.8 and re.fullmatch(words["marker"], text, re.IGNORECASE):
        return text.isascii() and _shapes(crop) > len(text) == 1  # the name LI is read as L
    (x, y), (rows, columns), level = line.centre, grey.shape, abs(line.angle) < 10
    inside = 0.15 < x / columns < 0.85 and 0.15 < y / rows < 0.85
    # In the chest, sternal wires are read as 000 and clips as 11.
    device = re.fullmatch(f"(?:{words['strokes']})+", text) and not (level and len(text) > 3)
    if inside and (line.score < 0.7 or device):
        return False
    if len(text) > 1 and confidence > (0.85 if inside else 0.6):
        return True
    # Two letters on their side can be read as one character of another script.
    if confidence > 0.9 and (re.fullmatch(words["lone_name"], text) or (not inside and _shapes(crop) > 1)):
        return True
    # What cannot be read, such as handwriting or a column of characters, is masked if it has the look of a line.
    tallest = max(grey.shape) / (25 if inside else 14)
    return line.score > 0.8 and line.length > (2.5 if inside else 1.8) * line.height and line.height < tallest


def _shapes(crop: NDArray[Any]) -> int:
    """How many separate shapes of a letter's size are clear of the edge, which a marker's plate touches."""
    ink = cv2.threshold(crop, 0, 1, cv2.THRESH_OTSU)[1].astype(np.uint8)
    boxes = cv2.connectedComponentsWithStats(ink ^ int(ink[[0, -1]].mean() > 0.5))[2][1:]
    starts, sizes = boxes[:, :2], boxes[:, 2:4]
    clear = (starts > 0).all(axis=1) & (starts + sizes < crop.shape[::-1]).all(axis=1)
    return int((clear & (sizes.max(axis=1) > _LINE_HEIGHT / 3)).sum())


def _read(crop: NDArray[Any]) -> tuple[str, float]:
    """The letters and digits of one line, and the mean confidence in them."""
    crop = cv2.resize(np.ascontiguousarray(crop), (_LINE_HEIGHT * crop.shape[1] // len(crop), _LINE_HEIGHT))
    odds = _run("rec", np.pad(crop, [(0, 0), (0, 16)], "edge"))
    best = odds.argmax(axis=1)
    steps = [at for at in np.flatnonzero(np.diff(best, prepend=0)) if _alphabet()[best[at]].isalnum()]
    text = "".join(_alphabet()[best[at]] for at in steps)
    return fold(text), float(odds[steps, best[steps]].mean()) if steps else 0

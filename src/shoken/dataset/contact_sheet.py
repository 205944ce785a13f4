"""A sample of the images on one sheet, where wrong views, inverted films and burned-in text show at a glance."""

import io
from math import ceil
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from shoken.dataset.published import Entry

_IMAGES, _ACROSS, _SIDE, _MARGIN, _CAPTION = 36, 6, 256, 8, 22


def contact_sheet(folder: Path, entries: list[Entry]) -> bytes:
    """The entries are in the order of their pseudonyms, so the first ones are a random sample."""
    images = [
        (path, view, e) for e in entries[:_IMAGES] for path, view in zip(e["image_path"], e["views"], strict=True)
    ]
    images = images[:_IMAGES]
    width, height = _SIDE + _MARGIN, _SIDE + _CAPTION + _MARGIN
    size = (min(len(images), _ACROSS) * width + _MARGIN, ceil(len(images) / _ACROSS) * height + _MARGIN)
    sheet = Image.new("L", size, 255)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for index, (path, view, entry) in enumerate(images):
        left, top = _MARGIN + index % _ACROSS * width, _MARGIN + index // _ACROSS * height
        with Image.open(folder / path) as image:
            image.thumbnail((_SIDE, _SIDE))
            sheet.paste(image, (left + (_SIDE - image.width) // 2, top + _SIDE - image.height))
        draw.text((left + _SIDE // 2, top + _SIDE + 3), f"{entry['split']}/{entry['id']}  {view}", 0, font, "ma")
    content = io.BytesIO()
    sheet.save(content, "PNG")
    return content.getvalue()

"""How much burned-in text is masked, at what cost: python benchmarks/burned_text.py [--real FILE...] --fonts FILE...

Lines are drawn on drawn chests and on the real radiographs given (DICOM, PNG or JPEG).
A line counts as masked when 99% of its ink is.
A clean film counts as touched when a mask reaches its middle, 15% in from the sides and 20% from top and bottom.
"""

import argparse
import io
import random
import runpy
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image, ImageDraw, ImageFont

from shoken.imaging.burned_text import MARGIN, screen
from shoken.imaging.dicom_files import UnusableError
from shoken.imaging.greys import to_grey

LATIN = ["CHEN XIAOYU", "ID 20448713", "1957-03-14 M", "Sato^Haruka", "St. Anne Hospital", "Li Na", "A0093317"]
CJK = ["唐静", "欧阳明月 女 63岁", "海州市第二人民医院", "ヤマダ タロウ", "佐々木 花子", "住院号 883120"]
draw_chest = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "make_export.py"))["draw_chest"]


def load(path):
    if path.suffix != ".dcm":
        image = Image.open(path)
        grey = np.asarray(image if image.mode.startswith("I") else image.convert("L"), float)
        return Image.fromarray((grey * 255 / grey.max()).astype("u1"))
    data = pydicom.dcmread(path)
    return Image.fromarray(to_grey(data.pixel_array, data))


def varied(film, chance):
    """Another crop, tilt and contrast of the same film, at times mirrored, noisier or compressed."""
    film = film.resize([round(side * max(1, 1000 / film.height)) for side in film.size], Image.Resampling.BICUBIC)
    film = film.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if chance.random() < 0.2 else film
    width, height = film.size
    left, top, right, bottom = (chance.uniform(0, 0.05) for _ in range(4))
    film = film.rotate(chance.uniform(-3, 3), Image.Resampling.BILINEAR)
    film = film.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))
    gamma = chance.uniform(0.7, 1.4)
    grey = 255 * (np.asarray(film) / 255) ** gamma
    grey += np.random.default_rng(chance.randrange(999)).normal(0, chance.choice([0, 0, 2, 5]), grey.shape)
    film = Image.fromarray(grey.clip(0, 255).astype("u1"))
    if chance.random() < 0.3:
        film.save(stream := io.BytesIO(), "JPEG", quality=chance.randint(50, 95))
        film = Image.open(stream).copy()
    return film


def add_devices(film, chance):
    """Sternal wires, clips, electrodes and a lead: what looks most like writing in a chest."""
    draw, (width, height) = ImageDraw.Draw(film), film.size
    unit, thin = height / 100, max(height // 600, 1)
    for n in range(chance.randint(3, 7)):
        x, y = width / 2 + chance.uniform(-1, 1) * unit, (28 + 6 * n) * unit
        draw.ellipse((x - 2 * unit, y, x + 2 * unit, y + chance.uniform(1, 2) * unit), outline=245, width=thin)
    for _ in range(chance.randint(0, 8)):
        x, y = width * chance.uniform(0.55, 0.65), height * chance.uniform(0.35, 0.5)
        draw.line((x, y, x + chance.uniform(-1, 1) * unit, y + chance.uniform(-1, 1) * unit), 250, thin)
    for _ in range(3):
        x, y = width * chance.uniform(0.2, 0.8), height * chance.uniform(0.2, 0.7)
        draw.circle((x, y), unit, 240)
        draw.line([(x + n * unit + 3 * unit * np.sin(n / 5), y + 2 * n * unit) for n in range(40)], 230, thin)


def add_marker(film, fonts, chance):
    """Gives the ink of a side marker, which is mirrored on one film in four."""
    ink = Image.new("L", film.size)
    font = ImageFont.truetype(chance.choice(fonts), chance.uniform(0.025, 0.05) * film.height)
    ImageDraw.Draw(ink).text((0.06 * film.width, 0.1 * film.height), chance.choice("LR"), 255, font)
    ink = ink.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if chance.random() < 0.25 else ink
    film.paste(255, mask=ink)
    return np.asarray(ink) > 64


def burn(film, fonts, chance, alone):
    """Two lines in each corner, or one ``alone``, in the polarity that shows; gives each line's ink, and what it is."""
    for right in [chance.randrange(2)] if alone else (0, 1):
        for low in [chance.randrange(2)] if alone else (0, 1):
            path, share = chance.choice(fonts), chance.choice([0.01, 0.014, 0.02, 0.03])
            size = max(round(share * film.height), 10)
            font, edge = ImageFont.truetype(path, size), chance.uniform(0.003, 0.03) * film.width
            for row in range(1 if alone else 2):
                text = chance.choice(CJK if "CJK" in path.name else LATIN)
                down = edge + 1.4 * size * row
                place = (film.width - edge if right else edge, film.height - down if low else down)
                ink = Image.new("L", film.size)
                ImageDraw.Draw(ink).text(place, text, 255, font, "lr"[right] + "ad"[low])
                where = np.asarray(ink) > 64
                light = np.asarray(film)[where].mean() < 128
                film.paste(255 * int(light), mask=ink)
                yield where, (path.stem, f"size {share}", "light" if light else "dark"), text


def covered(film):
    _, lines = screen(np.asarray(film))
    mask = Image.new("1", film.size)
    for line in lines:
        ImageDraw.Draw(mask).polygon([tuple(point) for point in line.corners(MARGIN).tolist()], 1)
    return np.asarray(mask)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", nargs="+", type=Path, required=True)
    parser.add_argument("--real", nargs="*", type=Path, default=[])
    parser.add_argument("--burned", type=int, default=30, help="films with eight lines or one")
    parser.add_argument("--clean", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, real = random.Random(arguments.seed), list(map(load, arguments.real))
    counts, hits, seconds = Counter(), Counter(), Counter()
    for number in range(arguments.burned + arguments.clean):
        kind = "real" if real and number % 2 else "drawn"
        if kind == "real":
            film = varied(real[number // 2 % len(real)], chance)
        else:
            film = Image.fromarray((draw_chest(1400, 1200, lateral=number % 6 == 4, seed=number) >> 4).astype("u1"))
            film = varied(film.resize((480, 560)) if number % 10 == 0 else film, chance)
        if burned := number < arguments.burned:
            film = film.point(lambda grey: 255 - grey) if number % 4 > 1 else film
        lines = list(burn(film, arguments.fonts, chance, number % 5 > 2)) if burned else []
        if not burned and number % 5 == 1:
            add_devices(film, chance)
        marker = add_marker(film, arguments.fonts, chance) if not burned and number % 3 == 0 else None
        started = time.process_time()
        try:
            mask = covered(film)
        except UnusableError as error:
            print("refused:", number, kind, error.reason)
            continue
        seconds[burned] += time.process_time() - started
        for where, groups, text in lines:
            hit = mask[where].mean() >= 0.99
            counts.update(groups := ("masked", *(f"masked, {group}" for group in (kind, *groups))))
            hits.update(groups * int(hit))
            if not hit:
                print("missed:", number, text, *groups[1:], f"{mask[where].mean():.2f}")
        if marker is not None:
            counts["side markers left"] += 1
            hits["side markers left"] += not mask[marker].any()
        if not burned:
            rows, columns = mask.shape
            counts[f"touched, {kind}"] += 1
            if mask[rows // 5 : -rows // 5, columns * 3 // 20 : -columns * 3 // 20].any():
                hits[f"touched, {kind}"] += 1
                print("touched:", number, kind)
    for group in sorted(counts):
        print(f"{group}: {hits[group]} of {counts[group]}")
    for burned, films in ((True, arguments.burned), (False, arguments.clean)):
        print(
            f"Processor seconds a film, {'with' if burned else 'without'} text: {seconds[burned] / max(films, 1):.2f}"
        )


if __name__ == "__main__":
    main()

"""How much burned-in text is masked, at what cost: python benchmarks/burned_text.py [--real FILE...] --fonts FILE...

Lines are drawn on drawn chests and on the real radiographs given (DICOM, PNG or JPEG).
A line counts as masked when 99% of its ink is.
A clean film counts as touched when a mask reaches its middle, 15% in from the sides and 20% from top and bottom.
"""

import argparse
import random
import runpy
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image, ImageDraw, ImageFont

from shoken.imaging.burned_text import screen
from shoken.imaging.dicom_files import UnusableError
from shoken.imaging.greys import to_grey

LATIN = ["CHEN XIAOYU", "ID 20448713", "1957-03-14 M", "Sato^Haruka", "St. Anne Hospital", "Li Na", "A0093317"]
CJK = ["唐静", "欧阳明月 女 63岁", "海州市第二人民医院", "ヤマダ タロウ", "佐々木 花子", "住院号 883120"]
draw_chest = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "make_export.py"))["draw_chest"]


def load(path):
    if path.suffix != ".dcm":
        return Image.open(path).convert("L")
    data = pydicom.dcmread(path)
    return Image.fromarray(to_grey(data.pixel_array, data))


def varied(film, chance):
    """Another crop, tilt and contrast of the same film."""
    width, height = film.size
    left, top, right, bottom = (chance.uniform(0, 0.05) for _ in range(4))
    film = film.rotate(chance.uniform(-3, 3), Image.Resampling.BILINEAR)
    film = film.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))
    gamma = chance.uniform(0.7, 1.4)
    return film.point(lambda grey: 255 * (grey / 255) ** gamma)


def burn(film, fonts, chance):
    """Two lines in each corner, in the polarity that shows there; gives each line's ink, and what it is."""
    for right in (0, 1):
        for low in (0, 1):
            path, share = chance.choice(fonts), chance.choice([0.01, 0.014, 0.02, 0.03])
            size = max(round(share * film.height), 10)
            font, edge = ImageFont.truetype(path, size), chance.uniform(0.003, 0.03) * film.width
            for row in range(2):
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
        ImageDraw.Draw(mask).polygon([tuple(point) for point in line.corners(0.4).tolist()], 1)
    return np.asarray(mask)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", nargs="+", type=Path, required=True)
    parser.add_argument("--real", nargs="*", type=Path, default=[])
    parser.add_argument("--burned", type=int, default=24, help="films with eight lines each")
    parser.add_argument("--clean", type=int, default=50)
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
        if burned := number < arguments.burned:
            film = film.point(lambda grey: 255 - grey) if number % 4 > 1 else film
        lines = list(burn(film, arguments.fonts, chance)) if burned else []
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
        if not burned:
            rows, columns = mask.shape
            counts[f"touched, {kind}"] += 1
            hits[f"touched, {kind}"] += mask[rows // 5 : -rows // 5, columns * 3 // 20 : -columns * 3 // 20].any()
    for group in sorted(counts):
        print(f"{group}: {hits[group]} of {counts[group]}")
    for burned, films in ((True, arguments.burned), (False, arguments.clean)):
        print(
            f"Processor seconds a film, {'with' if burned else 'without'} text: {seconds[burned] / max(films, 1):.2f}"
        )


if __name__ == "__main__":
    main()

"""Time `shoken png` against DCMTK's `dcmj2pnm` on the same cores, and compare their images.

    python benchmarks/png.py [--films 100] [--codec none|jpeg-lossless|jpeg-ls|rle|jpeg-2000] [--sample FILE]

The films are drawn, 2400 by 2800 pixels of 12 bits; with --sample they are copies of your own uncompressed one.
"""

import argparse
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
from loky import cpu_count
from PIL import Image

COMPRESSORS = {"jpeg-lossless": "dcmcjpeg", "jpeg-ls": "dcmcjpls", "rle": "dcmcrle"}
#: Drawing takes longer than converting, so the other films are copies of these.
DISTINCT = 4


def write_films(folder, count, codec, sample):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "make_export.py"))
    paths = [folder / f"{number}.dcm" for number in range(count)]
    folder.mkdir()
    for number, path in enumerate(paths):
        if number >= DISTINCT:
            shutil.copy(paths[number % DISTINCT], path)
            continue
        if sample:
            shutil.copy(sample, path)
        else:
            example["write_film"](path, example["draw_chest"](2800, 2400, lateral=number == 3, seed=number))
        if codec in COMPRESSORS:
            subprocess.run([COMPRESSORS[codec], path, path], check=True)
        elif codec == "jpeg-2000":
            data = pydicom.dcmread(path)
            frame = imagecodecs.jpeg2k_encode(data.pixel_array, codecformat="j2k", bitspersample=data.BitsStored)
            data.PixelData = pydicom.encaps.encapsulate([bytes(frame)])
            data.file_meta.TransferSyntaxUID = pydicom.uid.JPEG2000Lossless
            data.save_as(path)
    os.sync()
    return paths


def run_dcmtk(paths, folder, codec):
    def convert(path):
        program = "dcml2pnm" if codec == "jpeg-ls" else "dcmj2pnm"
        subprocess.run([program, "-q", "-O", "+Wi", "1", "+on", path, folder / f"{path.stem}.png"], check=True)

    folder.mkdir()
    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(convert, paths))


def timed(name, count, function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    seconds = time.perf_counter() - started
    print(f"{name}: {seconds:.2f} s, {count / seconds:.1f} films a second")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--films", type=int, default=100)
    parser.add_argument("--codec", choices=["none", *COMPRESSORS, "jpeg-2000"], default="none")
    parser.add_argument("--sample", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        films, ours, theirs = (Path(scratch) / name for name in ("films", "shoken", "dcmtk"))
        paths = write_films(films, options.films, options.codec, options.sample)
        print(f"{len(paths)} films, compression: {options.codec}, {cpu_count()} cores")
        command = [sys.executable, "-m", "shoken", "png", films, "-o", ours, "-q"]
        seconds = timed("shoken", len(paths), subprocess.run, command, check=True)
        if options.codec == "jpeg-2000":
            print("DCMTK's free tools cannot read JPEG 2000.")
            return
        ratio = timed("DCMTK", len(paths), run_dcmtk, paths, theirs, options.codec) / seconds
        sizes = [sum(path.stat().st_size for path in folder.glob("*.png")) for folder in (ours, theirs)]
        pairs = ([np.asarray(Image.open(f / f"{p.stem}.png"), int) for f in (ours, theirs)] for p in paths[:DISTINCT])
        difference = max(abs(a - b).max() for a, b in pairs)
        print(f"throughput {ratio:.1f} times, size {sizes[0] / sizes[1]:.1%}, largest difference {difference} greys")


if __name__ == "__main__":
    main()

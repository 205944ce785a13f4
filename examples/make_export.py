"""Write a small fictional hospital export: FOLDER/reports.csv, and drawn chest films under FOLDER/dicom.

    python examples/make_export.py FOLDER

It has the faults of a real one: children, bedside films, a retake, a screen capture and a damaged file.
"""

import csv
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

REPORTS = [
    ("体检", "两肺纹理清晰,未见实变影.心影大小形态正常.两侧肋膈角锐利.", "心肺膈未见明显异常"),
    (
        "咳嗽",
        "双肺纹理增多。右肺上叶见一结节影，直径约1.5cm。心影不大。",
        "1.双肺纹理增多 2.右肺上叶结节，请结合CT检查",
    ),
    ("胸闷", "对比2021-03-23日片：心影增大，大致同前。主动脉迂曲。", "心影增大，请注意心功能 主动脉迂曲"),
    ("发热", "右下肺见斑片状模糊影。左侧肋膈角变钝。", "右下肺炎症，较前稍减轻，随诊复查 左侧少量胸腔积液"),
    ("术前检查", "左上肺见索条影。左侧胸膜增厚。心影不大。", "左上肺纤维索条影；左侧胸膜增厚"),
]


def draw_chest(rows=560, columns=480, *, lateral=False, seed=0):
    """12-bit pixels: a body with lungs, ribs, spine and heart, and a detector's noise."""
    random = np.random.default_rng(seed)
    y, x = (axis.astype(np.float32) for axis in np.ogrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j])
    x, y = x * float(random.uniform(0.95, 1.15)), y + float(random.uniform(-0.08, 0.08))

    def oval(across, down, width, height):
        return (3 - 3 * (((x - across) / width) ** 2 + ((y - down) / height) ** 2)).clip(0, 1)

    lungs = oval(0, -0.05, 0.6, 0.7) if lateral else oval(-0.4, -0.1, 0.35, 0.7) + oval(0.4, -0.1, 0.35, 0.7)
    lungs *= 1 - oval(-0.25 if lateral else 0.13, 0.27, float(random.uniform(0.3, 0.42)), 0.33)
    body = oval(0, 0.25, 0.8 if lateral else 1, 1.4)
    spine = oval(0.55 if lateral else 0, 0, 0.08, 2) * (1 + 0.2 * np.sin(60 * y))
    ribs = np.sin(34 * (y - 0.5 * x * x)).clip(0)
    film = 300 + body * (2300 + 500 * spine) - lungs * (1600 - 350 * ribs)
    return (film + 25 * body * random.standard_normal(film.shape, np.float32)).astype(np.uint16)


def write_film(path, pixels, **header):
    """A digital radiograph. ``header`` sets elements by keyword, and None leaves one out."""
    elements = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": uid.DigitalXRayImageStorageForPresentation,
        "SOPInstanceUID": uid.generate_uid(),
        "Modality": "DX",
        "BodyPartExamined": "CHEST",
        "ViewPosition": "PA",
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "Rows": pixels.shape[0],
        "Columns": pixels.shape[1],
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": 12,
        "HighBit": header.get("BitsStored", 12) - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "WindowCenter": 1900,
        "WindowWidth": 3200,
        "PixelData": pixels.tobytes(),
    }
    data = Dataset()
    data.update({keyword: value for keyword, value in (elements | header).items() if value is not None})
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def make_export(folder, studies=40):
    rows = []
    for n in range(studies):
        patient, accession, day = n % 31, f"{2200 + n:08}", date(2022, 1, 4) + timedelta(9 * n)
        name, age = "赵钱孙李周吴郑王"[patient % 8] + "示例虚构"[patient // 8] + "甲", 15 + 19 * patient % 83
        diagnosis, findings, impression = REPORTS[n % len(REPORTS)]
        header = {"AccessionNumber": accession, "PatientID": f"{patient + 101:06}", "PatientName": name}
        header |= {"StudyDate": f"{day:%Y%m%d}", "StudyDescription": "床旁胸片" if n % 17 == 3 else "胸部正侧位"}
        own = folder / "dicom" / name / accession
        write_film(own / "IM1", draw_chest(seed=n), InstanceNumber=1, **header)
        if n % 4 == 1:
            write_film(own / "IM2", draw_chest(lateral=True, seed=n), ViewPosition="LL", **header)
        if n == 6:
            write_film(own / "IM2", draw_chest(seed=99), InstanceNumber=2, **header)
        if n == 7:
            write_film(own / "IM2", draw_chest(), SOPClassUID=uid.SecondaryCaptureImageStorage, **header)
        if n == 8:
            (own / "IM1").write_bytes((own / "IM1").read_bytes()[:9000])
        person = [header["PatientID"], name, "男女"[patient % 2], f"{age:03}Y00M20D"]
        rows.append([accession, *person, day, diagnosis, findings, impression])
    with (folder / "reports.csv").open("w", encoding="utf-8-sig", newline="") as file:
        columns = ["ACC", "患者编号", "姓名", "病人性别", "年龄", "检查日期", "临床诊断", "征象描述", "诊断结论"]
        csv.writer(file).writerows([columns, *rows])


if __name__ == "__main__":
    make_export(Path(sys.argv[1] if len(sys.argv) > 1 else "export"))

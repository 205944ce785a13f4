"""How many planted identifiers reach a data set's text: python benchmarks/identifiers.py [--names 600] [--seed 0]

data/identifiers.tsv is model-written. Each row goes into one field of a normal report, and gets through if any of its
``secrets`` is published. The --names are drawn from characters that reports also use, and put beside a finding.
"""

import argparse
import csv
import random
from pathlib import Path

from shoken.batch.jobs import LabelJob
from shoken.dataset.cleaning import Cleaner
from shoken.dataset.texts import prepare

NORMAL = {"zh": ("两肺纹理清晰。", "心肺膈未见明显异常。"), "ja": ("肺野に異常影を認めません。", "明らかな異常なし。")}
FAMILY = {
    "zh": "高石白林叶段管边常方周张王李金黄马于向左齐关程成毛曲支钟余田江陈",
    "ja": """
        中野 上野 大野 高野 平野 小野 内野 下野 大石 白石 高石 石上 石田 中田 上田 高田 平田 大平 小平
        大内 中上 大下 小林 中川 上原 大原 水野 水上 水口 大門 中尾 平尾 上部 中部 阿部 服部 小柳 大森
        前田 横田 細野 浅野 深野 広野 黒石 赤石 真中 根本 中根 大根 中間 高間 大塚 小泉 今野 近野 石黒
        三浦 新部 八木 本間 本多 大形 長尾 下条 中条 上条 中島 永野
    """.split(),  # noqa: SIM905
}
GIVEN = {
    "zh": "明正平大清中小光长强实新华影心密均宽厚立方圆全安定良好生成文理志伟芳丽静敏建国红玉气力度向上高",
    "ja": """
        明 正 実 清 大 均 学 進 円 光 正明 高明 大地 正大 真 一 心 良 静 優 直 あい まい ゆい
        りな さえ しの ともみ リナ アイ ケン エリ マリ
    """.split(),  # noqa: SIM905
}
PLACES = {
    "zh": "@右侧气胸|@心影增大|右肺结节@|@|左侧胸腔积液 @|@，左肺炎症|@的右肺见斑片影|右肺结节（@）|@未见胸腔积液",
    "ja": "@に右気胸を認めます|@の心拡大あり|右胸水あり @|@|@、左肺に結節あり|右肺結節（@）|@は胸水なし|@右胸水あり",
}


def written():
    with (Path(__file__).parent / "data" / "identifiers.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def drawn(count, seed):
    chance = random.Random(seed)
    for language in ("zh", "ja") * (count // 2):
        family = chance.choice(FAMILY[language])
        if language == "zh":
            secrets = [name := family + "".join(chance.sample(GIVEN[language], chance.choice([1, 1, 2])))]
        else:
            given = chance.choice(GIVEN[language])
            name, secrets = family + chance.choice(["", "", given, f" {given}"]), [family, given][: len(given)]
        text = chance.choice(PLACES[language].split("|")).replace("@", name) + "。"
        yield {"language": language, "field": "findings", "text": text, "secrets": "|".join(secrets)}


def publish(row):
    """What `shoken dataset` makes of the report that holds a row."""
    fields = dict(zip(("findings", "impression"), NORMAL[row["language"]], strict=True), history="")
    fields[row["field"] if row["field"] in fields else "history"] += row["text"]
    text, sections = "", []
    for label in filter(fields.get, ("history", "findings", "impression")):
        sections.append({"label": label, "start": len(text), "end": len(text) + len(fields[label])})
        text += fields[label] + "\n"
    return prepare(LabelJob(), Cleaner(), ({"id": "1", "text": text, "sections": sections}, set()))


def gets_through(row, result):
    return any(secret in text for secret in row["secrets"].split("|") for text in result.texts.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--names", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for title, rows in (("written", written()), ("drawn", list(drawn(arguments.names, arguments.seed)))):
        results = [(row, publish(row)) for row in rows]
        through = [row["text"] for row, result in results if gets_through(row, result)]
        out = [row["text"] for row, result in results if not result.faithful]
        print(f"{title}: {len(through)} of {len(rows)} get through", *through)
        print(f"{title}: {len(out)} studies left out", *out)

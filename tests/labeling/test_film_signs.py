"""What lies outside the lung gives no lung label, and a described sign gives its label. On exact graphs."""

import pytest

from shoken.interpreting import interpret
from shoken.labeling import derive_labels
from shoken.languages.sections import find_sections
from shoken.schema.markup import parse
from shoken.vocabulary import load_vocabulary

HEART, AORTA, LESION = "心影增大", "主动脉迂曲、硬化", "肺内病变"


@pytest.mark.parametrize(
    ("markup", "labels"),
    [
        ("[前纵隔|S >1][肿块|F+ 1]，边缘见[钙化|F+]。", ""),
        ("见[肿块影|F+]，内有[钙化|F+]。\n诊断：[畸胎瘤|F+]。", ""),
        ("[右上肺野|S >1]见[肿块影|F+ 1]。\n诊断：[胸内甲状腺肿|F+]。", ""),
        ("[左肺门|S >1]见[肿块|F+ 1]，[边缘|S >2][钙化|F+ 2]。\n诊断：[降主动脉瘤|F+]。", ""),
        ("[右肺门|S >1][肿块|F+ 1]，考虑[胸腺瘤|D? >1]。", ""),
        ("[右上肺|S >1][致密影|F+ 1]。\n诊断：[右侧|S >2][纵隔肿瘤|F+ 2]。", ""),
        ("[左上肺|S >1][致密影|F+ 1]。\n诊断：[右侧|S >2][纵隔肿瘤|F+ 2]。", LESION),
        ("[右肺|S >1][肿块|F+ 1]。\n诊断：[右肺癌|F+]；[主动脉瘤|F+]。", LESION),
        ("[前纵隔|S >1][肿块|F+ 1]。[右下肺|S >2][钙化灶|F+ 2]。", "肺硬结灶"),
        ("[右侧|S >1][气胸|F+ 1]，[右肺|S >2]向肺门[萎陷|F+ 2]。", ""),
        ("[右侧|S >1][气胸|F+ 1]，[左下叶|S >2][不张|F+ 2]。", LESION),
        ("[右肺|S >1][软组织密度影|F+ 1]，为[被压缩的肺组织|D+ >1]。", ""),
        ("[左肺|S >1]缩成[团块影|F+ 1]。\n诊断：[左侧|S >2][气胸|F+ 2]。", ""),
        ("[两侧肺门|S >1][阴影|F+ 1]缩小。", ""),
        ("[左下肺|S >1][圆形影|F+ 1]为[左侧乳头|D+ >1]。", ""),
        ("[右下肺|S >1][结节影|F+ 1]，考虑[乳头影|D? >1]。", ""),
        ("[右下肺|S >1][结节影|F+ 1]，[乳头影|D? >1]？[肺癌|D? >1]待排。", "肺结节"),
        ("[右下肺|S >1][结节影|F+ 1]，[血管断面|D? >1]？", "肺结节"),
        ("[PICC拔除后|F+]，[心肺未见异常|N]。", "未见明显异常"),
        ("[两肺|S >1]多发[转移瘤|F+ 1]。", LESION),
        ("[两肺|S >1]多发[结节|F+ 1]，考虑[转移瘤|D? >1]。", "肺结节"),
        ("[右锁骨下区|S >1][钙化点|F+ 1]。", "肺硬结灶"),
        ("[两侧锁骨上下区|S >1][斑片影|F+ 1]。", LESION),
        ("[心尖|S >1][向左下移位|F+ 1]。", HEART),
        ("[左心室段|S >1][延长|F+ 1]。", HEART),
        ("[右心缘|S >1]向右[膨隆|F+ 1]。", HEART),
        ("[右心缘|S >1][膨隆|F+ 1]。\n诊断：[心包囊肿|F+]。", ""),
        ("[右心缘|S >1]见[双房影|F+ 1]。", HEART),
        ("[右心缘|S >1][双重轮廓|F+ 1]。\n诊断：[食管裂孔疝|F+]。", ""),
        ("[心后间隙|S >1][消失|F+ 1]。", HEART),
        ("[心腰|S >1][膨隆|F+ 1]，[心影|S >2]呈[梨形|F+ 2]。", ""),
        ("[上纵隔|S >1][向两侧扩展|F+ 1]。", ""),
        ("[升主动脉|S >1][增宽|F+ 1]。", AORTA),
        ("[主动脉结|S >1][增大|F+ 1]。", AORTA),
        ("[主动脉结|S >1][偏小|F+ 1]。", ""),
    ],
)
def test_labels(markup, labels):
    record = parse(markup)
    record["sections"], record["language"] = find_sections(record["text"], ()), "zh"
    assert derive_labels(interpret(record, load_vocabulary()))["labels"] == labels.split()

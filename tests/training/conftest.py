import pytest
import torch

from shoken.cli import main
from shoken.schema.markup import parse, render_with_header

_REPORTS = [
    "[肝|S >1]に[8mm|R >1]の[嚢胞|F+ 1]あり。[腹水|F-]なし。",
    "[右肺|S >1]に[結節|F+ 1]あり、[肺癌|D? >1]を疑う。[CTで再検|A >1]ください。",
    "[左腎|S >1]に[結石|F- 1]なし。[胸水|F+]あり。",
    "[脾|S >1]に[12mm|R >1]の[腫瘤|F+ 1]あり。[肝|S >2]に[結節|F- 2]なし。",
    "[右肾|S >1]见[囊肿|F+ 1]。[心影正常|N]。",
    "[胸水|F-]なし。[左肺|S >1]に[腫瘤|F+ 1]あり、[転移|D? >1]を疑う。",
]


@pytest.fixture(scope="package", autouse=True)
def _one_thread():
    """Tiny networks gain nothing from more, and crawl on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def shoken():
    """Runs a command, and gives its exit status."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code

    return run


@pytest.fixture(scope="session")
def records():
    return [{"id": str(number), **parse(markup)} for number, markup in enumerate(_REPORTS)]


@pytest.fixture(scope="session")
def data(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "reports.txt"
    path.write_text("".join(map(render_with_header, records)), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def tiny_encoder(records, tmp_path_factory):
    """A BERT of two narrow layers that reads 64 tokens at once, and has barely been trained."""
    from shoken.training.pretraining import pretrain
    from shoken.training.recipe import PretrainingRecipe, Schedule

    folder = tmp_path_factory.mktemp("encoder")
    texts = [record["text"] for record in records] + ["双肺纹理增多清晰，胸腔积液气影大见管。男女岁置咳嗽体检picc"]
    pretrain(texts, folder, PretrainingRecipe(layers=2, width=64, length=64, schedule=Schedule(epochs=1)))
    return folder


@pytest.fixture(scope="session")
def slow_encoder(records, tmp_path_factory):
    """Like Tohoku's BERT, it has only a Python tokenizer, which gives no offsets."""
    from transformers import BertConfig, BertJapaneseTokenizer, BertModel

    folder = tmp_path_factory.mktemp("slow")
    characters = sorted({c for record in records for c in record["text"]} - {"脾"})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "結節", "あり", "なし", "ください", "12", "mm", "左腎"]
    tokens += characters + [f"##{c}" for c in characters]
    (folder / "vocab.txt").write_text("\n".join(tokens), encoding="utf-8")
    BertJapaneseTokenizer(
        str(folder / "vocab.txt"), word_tokenizer_type="mecab", mecab_kwargs={"mecab_dic": "ipadic"}
    ).save_pretrained(folder)
    torch.manual_seed(0)
    size = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}
    BertModel(BertConfig(vocab_size=len(tokens), **size)).save_pretrained(folder)
    return folder

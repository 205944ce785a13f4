import pytest

from shoken.batch.jobs import LabelJob, StructureJob
from shoken.batch.stage_job import StageJob
from shoken.extraction.lockstep import Phase, in_lockstep, map_together

TEXTS = [
    "右肺上葉に32mm大の腫瘤を認め、肺癌を疑います。",
    "",
    "【所見】\n肝S4に8mmの嚢胞あり。\n【診断】\n肝嚢胞",
    "胸水なし。左腎に結石あり。" * 200,
    "Only English words here.",
    "双肺纹理增多，心影增大。",
]


@pytest.mark.parametrize("job", [StructureJob(), LabelJob(), StageJob(StructureJob())], ids=lambda j: type(j).__name__)
def test_reports_together_get_the_records_that_they_get_alone(job):
    function, reports = job.load(), [{"id": str(n), "text": text} for n, text in enumerate(TEXTS)]
    assert map_together(function, reports) == [function(report) for report in reports]


def test_a_task_waits_for_those_that_go_through_a_phase_again():
    order = []

    def task(name, *phases):
        for phase in phases:
            yield phase
            order.append((name, phase))
        return name

    tasks = [task("short", Phase.TAG, Phase.INTERPRET), task("long", Phase.TAG, Phase.LINK, Phase.TAG, Phase.INTERPRET)]
    assert in_lockstep(tasks) == ["short", "long"]
    assert order[-2:] == [("short", Phase.INTERPRET), ("long", Phase.INTERPRET)]

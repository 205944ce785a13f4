import os
import sys
import time
from contextlib import closing
from itertools import count, islice

import cloudpickle
import pytest

from shoken.batch.jobs import StructureJob
from shoken.batch.parallel import Execution, map_batches, parallel_map
from shoken.batch.processing import process
from shoken.errors import ShokenError

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import a test module
TWO = Execution(workers=2)


def crashed(item):
    return f"crashed on {item}"


def test_results_keep_their_order_and_the_input_is_read_only_so_far_ahead():
    def slow_at_first(n):
        time.sleep(0.2 * (n == 0))
        return n

    numbers = count()
    with closing(parallel_map(slow_at_first, numbers, crashed=crashed, execution=TWO)) as results:
        assert list(islice(results, 50)) == list(range(50))
    assert next(numbers) < 70


def test_only_a_large_input_starts_workers():
    assert set(parallel_map(lambda _: os.getpid(), range(8), crashed=crashed)) == {os.getpid()}
    assert os.getpid() not in set(parallel_map(lambda _: os.getpid(), range(9), crashed=crashed))


def test_an_item_that_kills_its_worker_costs_only_itself():
    def work(batch):
        return [os._exit(1) if n == 14 else n for n in batch]

    batches = [list(range(start, start + 4)) for start in range(0, 60, 4)]
    results = map_batches(work, batches, crashed=lambda n: [crashed(n)], execution=TWO)
    assert [n for result in results for n in result] == [*range(14), "crashed on 14", *range(15, 60)]


def test_a_worker_that_dies_once_costs_nothing(tmp_path):
    def work(n):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return n

    assert list(parallel_map(work, [1], crashed=crashed, execution=TWO)) == [1]


def test_workers_that_always_die_fail_the_run():
    with pytest.raises(ShokenError, match="die as soon as"):
        list(map_batches(lambda _: os._exit(1), [[1]], crashed=crashed, execution=TWO))


def test_a_fault_in_the_input_comes_after_the_results_before_it():
    def items():
        yield from (1, 2)
        raise ShokenError("line 3")

    results = parallel_map(abs, items(), crashed=crashed, execution=TWO)
    assert list(islice(results, 2)) == [1, 2]
    with pytest.raises(ShokenError, match="line 3"):
        next(results)


def test_a_record_that_cannot_be_written_costs_only_itself():
    def encode(records):
        return [1 / (len(record["findings"]) - 1) for record in records]

    reports = [{"id": "1", "text": "胸水を認める。"}, {"id": "2", "text": "胸水を認める。腹水を認める。"}]
    (chunk,) = process(StructureJob(), reports, encode)
    assert (chunk.payload, chunk.statuses) == ([-1, 1], {"failed": 1, "ok": 1})


def test_a_ray_cluster_of_two_nodes_gives_the_local_records_though_workers_die(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    ray = pytest.importorskip("ray")
    import psutil
    from ray.cluster_utils import Cluster

    from shoken.batch.engines.ray import kept_to_this_machine

    class Deadly(StructureJob):
        def load(self):
            structure = super().load()

            def work(report):
                # This process is a child of Ray's worker, which is a child of its node.
                (tmp_path / f"node-{psutil.Process().parent().ppid()}").touch()
                if report["id"] == "5" and not (tmp_path / "killed").exists():
                    (tmp_path / "killed").touch()
                    psutil.Process().parent().kill()
                    os._exit(1)
                return os._exit(1) if report["id"] == "20" else structure(report)

            return lambda report: structure(report) if "status" in report else work(report)

    def records(job, execution):
        reports = ({"id": str(n), "text": f"肝に{n}mmの嚢胞を認める。"} for n in range(24))
        return [record for chunk in process(job, reports, execution=execution) for record in chunk.payload]

    monkeypatch.setattr("shoken.batch.processing._BATCH_CHARACTERS", 80)
    with kept_to_this_machine():
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, include_dashboard=False)
            monkeypatch.setenv("RAY_ADDRESS", cluster.address)
            commands = [" ".join(child.cmdline()) for child in psutil.Process().children()]
            assert cluster.address.startswith("127.0.0.1:")
            assert not any("dashboard.py" in command for command in commands)
            remote = records(Deadly(), Execution(engine="ray"))
        finally:
            cluster.shutdown()
    local = records(StructureJob(), Execution(workers=0))
    assert (remote.pop(20)["status"], local.pop(20)["status"]) == ("failed", "ok")
    assert remote == local
    assert (tmp_path / "killed").exists()
    assert len(list(tmp_path.glob("node-*"))) == 2
    assert not ray.is_initialized()

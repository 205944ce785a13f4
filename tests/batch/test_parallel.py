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


@pytest.fixture
def joined(monkeypatch):
    """The addresses given to Ray, which is never started: a node would call cloud providers' metadata addresses."""
    ray, data, addresses = pytest.importorskip("ray"), pytest.importorskip("ray.data"), []

    class Rows(list):
        def map(self, function, compute):
            return Rows(map(function, self))

        iter_rows = list.__iter__

    monkeypatch.setattr(ray, "init", lambda address, **_: addresses.append(address))
    monkeypatch.setattr(ray, "shutdown", lambda: addresses.append("left"))
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 2})
    monkeypatch.setattr(data, "from_items", lambda rows, override_num_blocks: Rows(rows))
    return addresses


@pytest.mark.parametrize("address", ["", "local"])
def test_ray_is_never_started_unasked(joined, monkeypatch, address):
    monkeypatch.setenv("RAY_ADDRESS", address)
    with pytest.raises(ShokenError, match="Set RAY_ADDRESS"):
        list(parallel_map(abs, [1], crashed=crashed, execution=Execution(engine="ray")))
    assert joined == []


def test_ray_gets_the_named_address_and_an_item_that_kills_costs_only_itself(joined, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "cluster.invalid:6379")
    results = parallel_map(
        lambda n: os._exit(1) if n == 2 else -n, range(5), crashed=crashed, execution=Execution(engine="ray"), batch=2
    )
    assert list(results) == [0, -1, "crashed on 2", -3, -4]
    assert joined == ["cluster.invalid:6379", "left"]

"""`posemill.run` on a Dask cluster of separate processes, all on 127.0.0.1."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import posemill
import psutil
import pytest
from distributed import Client, Nanny, Scheduler, SpecCluster
from running import SAMPLES, files, held_up, needs_leases, recipe, until

# Without a host, Dask finds its address by aiming a socket at 8.8.8.8. The scheduler and each worker
# serve HTTP even with no dashboard, and LocalCluster cannot place a worker's without turning it on.
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "port": 0,
    "dashboard": False,
    "dashboard_address": "127.0.0.1:0",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    scratch = str(tmp_path_factory.mktemp("dask"))
    worker = {"cls": Nanny, "options": LOOPBACK | {"nthreads": 1, "local_directory": scratch}}
    scheduler = {"cls": Scheduler, "options": LOOPBACK}
    with SpecCluster({0: worker, 1: worker}, scheduler) as cluster, Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def test_every_socket_is_on_the_loopback(client):
    pids = {os.getpid(), *client.run(os.getpid).values()}
    sockets = [each for pid in pids for each in psutil.Process(pid).net_connections("inet")]
    assert len(pids) == 3
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}


def test_the_same_run_twice_is_not_answered_from_dasks_cache(client, tmp_path):
    plan, out = recipe(SAMPLES / "studio"), tmp_path / "out"
    posemill.run(plan, output=tmp_path / "local")
    executor = client.get_executor(pure=True)
    for _ in range(2):
        posemill.run(plan, output=out, executor=executor)
        assert files(out) == files(tmp_path / "local")
        shutil.rmtree(out)


@needs_leases
def test_a_worker_killed_midway_through_a_task_changes_no_byte(client, tmp_path):
    takes = shutil.copytree(SAMPLES, tmp_path / "takes")
    # Larger than a batch of inputs, so a task that holds it has begun its shard by the next input.
    first = takes / "game/walk1_subject4.bvh"
    first.write_bytes(first.read_bytes() + b"\n" * 600_000)
    middle = shutil.copy(SAMPLES / "studio/walk1_subject1.bvh", takes / "game/walk2_subject4.bvh")
    plan, out = recipe(takes, shard_mb=0.7), tmp_path / "out"
    posemill.run(plan, output=tmp_path / "local")

    def only_busy_worker():
        busy = [worker for worker, tasks in client.call_stack().items() if tasks]
        return len(busy) == 1 and busy[0]

    with ThreadPoolExecutor(1) as background:
        with held_up(middle) as is_waiting:
            running = background.submit(posemill.run, plan, output=out, executor=client)
            until(is_waiting)
            worker = until(only_busy_worker)
            # The run's ticket, the task's clip records and at least one open shard.
            assert len(list((out / ".posemill/scratch").iterdir())) >= 3
            pid = client.run(os.getpid, workers=[worker])[worker]
            os.kill(pid, signal.SIGKILL)
            until(lambda: not psutil.pid_exists(pid))
            assert not running.done()
        running.result(timeout=120)
    assert files(out) == files(tmp_path / "local")
    assert not list((out / ".posemill/scratch").iterdir())

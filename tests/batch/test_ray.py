import ipaddress
import os
import socket
from collections import Counter
from pathlib import Path

import pytest
from batch.streets import Frail, stored, street
from detect.blobs import Blobs

from masktrail.batch import Machines, detect_batch
from masktrail.batch.cluster import connected, kept_private
from masktrail.detect import detect_to_run
from masktrail.results import Output

pytest.importorskip("ray")


@pytest.fixture
def two_nodes(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), os.pathsep)
    with kept_private():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, resources={"TPU": 0}, include_dashboard=False)
            yield cluster.address
        finally:
            cluster.shutdown()


def test_two_nodes_outlive_bad_videos_and_dead_workers(two_nodes, tmp_path):
    videos = [street(tmp_path / "in" / f"{y}.mp4", 30 if y == 20 else 12, y) for y in (20, 50, 80, 110)]
    street(tmp_path / "in" / "poison.mp4", y=140, poisoned=True)
    (tmp_path / "in" / "torn.mp4").write_text("no video")
    machines = Machines(two_nodes, workers=2)
    outcomes = detect_batch(
        tmp_path / "in", tmp_path / "out", model=Frail(tmp_path), interval=0, machines=machines
    )

    by_name = {outcome.video.stem: outcome for outcome in outcomes}
    assert {name: outcome.status for name, outcome in by_name.items()} == {
        **dict.fromkeys(["50", "80", "110"], "done"),
        **{"20": "resumed", "poison": "failed", "torn": "failed"},
    }
    assert "died 3 times" in by_name["poison"].notes[0]
    assert "not a video" in by_name["torn"].notes[0]
    for video in videos:
        detect_to_run(video, Output(tmp_path / video.stem, ()), model=Blobs(), interval=0)
        assert stored(by_name[video.stem].folder) == stored(tmp_path / video.stem)
        assert (by_name[video.stem].folder / "overlay.mp4").exists()

    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    assert len({node for node, *_ in calls}) == 2
    loads = Counter(process for _, process, count, _ in calls if count == "1")
    assert set(loads.values()) == {1}
    assert sum(int(y) < 35 for *_, y in calls) == 31, "only the frame that it died in is done twice"


def test_a_local_ray_listens_on_loopback_alone_and_has_no_dashboard(cli, tmp_path):
    with connected(None):
        import psutil

        refused = cli(
            "batch", "detect", street(tmp_path / "a.mp4"), "-o", tmp_path / "out", "--model", tmp_path
        )
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        hosts, commands = set(), []
        for process in processes:
            try:
                links = process.net_connections()
                commands += process.cmdline()
            except psutil.NoSuchProcess:
                continue
            hosts |= {
                end.ip.removeprefix("::ffff:") for link in links for end in (link.laddr, link.raddr) if end
            }
    assert hosts
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts)
    assert any("raylet" in word for word in commands)
    assert not any(word.endswith("dashboard.py") for word in commands)
    assert "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER" not in os.environ
    assert (refused.code, refused.err.splitlines()[-1]) == (1, f"error: model {tmp_path} has no config.json")


def test_an_address_where_nothing_listens_is_refused_at_once(cli, tmp_path):
    video = street(tmp_path / "a.mp4")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, cause in (
            (f"127.0.0.1:{closed.getsockname()[1]}", "no Ray cluster"),
            ("head", "HOST:PORT"),
        ):
            result = cli("batch", "detect", video, "-o", tmp_path / "out", "--address", address)
            assert (result.code, result.err.count("\n")) == (1, 1)
            assert cause in result.err

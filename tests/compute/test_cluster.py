"""A real Ray cluster on loopback: a head that only directs, and two worker nodes."""

import gc
import os
import socket
import threading
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

from alphago import api
from alphago.classic.networks.policies import player_from
from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings
from alphago.classic.training.reinforce import train_rl_policy
from alphago.classic.training.settings import ReinforceSettings, ValueDataSettings
from alphago.classic.training.value_data import generate_value_data
from alphago.compute.hardware import Hardware, executor_for
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import Games
from alphago.mcts.tree import root_edges
from alphago.training.context import WorkContext
from experiments.harness.lab import Lab
from tests.classic.test_search import assert_at_rest
from tests.helpers import alphago, assert_refused
from tests.stages.test_zero_pipeline import TINY

pytestmark = pytest.mark.cluster
NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 2**27}


@pytest.fixture(scope="module")
def started():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        complain = pytest.fail if os.environ.get("CI") else pytest.skip
        complain("Ray needs a network with only loopback: use make test-scale")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray
    from ray.cluster_utils import Cluster

    watchful = {
        "health_check_period_ms": 500,
        "health_check_failure_threshold": 3,
        "health_check_initial_delay_ms": 0,
    }
    head = {**NODE, "num_cpus": 0, "include_dashboard": False, "_system_config": watchful}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    yield cluster
    ray.shutdown()
    cluster.shutdown()


@pytest.fixture
def cluster(started):
    while len(started.worker_nodes) < 2:
        started.add_node(**NODE)
    executor_for(started.address, 1)
    import ray

    deadline = time.monotonic() + 30
    while ray.available_resources().get("CPU") != 2:
        assert time.monotonic() < deadline, "an earlier test still holds the workers"
        time.sleep(0.1)
    return started


def kill_a_node(cluster, when):
    """In the background, as soon as `when()`. The list then gets what `when` says afterwards."""
    seen = []

    def kill():
        while not when():
            time.sleep(0.01)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        seen.append(when())

    threading.Thread(target=kill, daemon=True).start()
    return seen


def test_value_data_is_the_local_runs_even_if_a_node_dies(cluster, model, tmp_path):
    def generate(name, address):
        context = WorkContext("data", tmp_path / name, 7, 2, hardware=Hardware(cluster=address))
        sl, rl = (
            context.executor().shared(player_from, model.network(p), True) for p in ("sl", "rl")
        )
        settings = ValueDataSettings(games=240, shard_games=10, positions_per_game=2)
        return [
            shard.read_bytes() for shard in generate_value_data(context, 9, 7.5, sl, rl, settings)
        ]

    written = kill_a_node(cluster, lambda: len(list(tmp_path.glob("far/shard-*"))))
    far = generate("far", cluster.address)
    assert 0 < written[0] < 24
    assert far == generate("near", None)
    hashes = [Games.load(shard).table["hash"] for shard in tmp_path.glob("far/shard-*")]
    assert len(np.unique(hashes)) == 240


def test_a_tournament_is_the_local_one_even_if_a_node_dies(cluster, tmp_path, capsys):
    def play(name, **where):
        terms = {"size": 9, "games": 10, "search": {"simulations": 10}, "out": tmp_path / name}
        result = api.match(["rvp", "sl", "rollout"], **terms, **where)
        return result["players"], {f.name: f.read_bytes() for f in terms["out"].glob("*.sgf")}

    written = kill_a_node(cluster, lambda: len(list(tmp_path.glob("far/*.sgf"))))
    far = play("far", cluster=cluster.address)
    assert 0 < written[0] < len(far[1]) == 30
    assert far == play("near")
    assert not capsys.readouterr().out


def test_reinforce_learns_the_same_from_games_played_on_the_cluster(cluster, model, tmp_path):
    lengths = {"steps": 2, "games": 4, "pool_every": 1, "curve_games": 2, "curve_points": 1}
    settings = ReinforceSettings(**lengths, pieces=1, learning_rate=1e-4)
    (far, far_curve), (near, near_curve) = (
        train_rl_policy(
            WorkContext("rl", tmp_path / name, 1, 2, hardware=Hardware(cluster=address)),
            *(model.network("sl"), 7.5, None, settings),
        )
        for name, address in (("far", cluster.address), ("near", None))
    )
    assert far_curve == near_curve
    np.testing.assert_allclose(far.head[0].bias, near.head[0].bias, atol=1e-6)
    assert not np.array_equal(far.head[0].bias, model.network("sl").head[0].bias)


def test_zero_learns_the_same_from_games_played_on_the_cluster(cluster, tmp_path):
    for name, address in (("far", cluster.address), ("near", None)):
        settings = {**TINY, "loop.iterations": 2, "hardware.cluster": address}
        api.run("zero-9x9", out=tmp_path / name, settings=settings, until="self-play")
    far, near = (sorted(tmp_path.glob(f"{name}/stages/*/window/*")) for name in ("far", "near"))
    assert len(far) == 2
    assert [file.read_bytes() for file in far] == [file.read_bytes() for file in near]


def test_the_arms_of_a_sweep_train_on_the_cluster_and_come_home(cluster, tmp_path):
    arms = [{"rollout.without": []}, {"rollout.without": ["save_atari"]}]
    far, near = (
        Lab.at("smoke", tmp_path / name, None, changes).train(["rollout"], arms)
        for name, changes in (("far", {"hardware.cluster": cluster.address}), ("near", {}))
    )
    assert not list(tmp_path.glob("far/stages/ingest-*"))
    assert [arm.model.digest() for arm in far] == [arm.model.digest() for arm in near]
    assert far[0].model.digest() != far[1].model.digest()


def test_a_search_loses_no_simulation_when_a_node_dies(cluster, model):
    settings = SearchSettings(cluster=cluster.address, n_thr=4, batch=4, memory_mb=64)
    models, asked = model.search_models(settings), []

    def watched(helper):
        return lambda question: asked.append(future := helper(question)) or future

    helpers = [watched(helper) for helper in models.helpers]
    search = Search(replace(models, helpers=helpers), settings, 9)
    assert len(helpers) == 2
    search.set_position(GoGame(9))
    kill_a_node(cluster, lambda: search.simulations > 1000)
    for rounds in range(1, 100):  # A node's workers outlive it by a moment.
        search.run(5000)
        assert root_edges(search.tree)["N"].sum() == 5000 * rounds
        assert_at_rest(search)
        if lost := [future for future in asked if not future.done() or future.exception()]:
            break
    assert lost
    assert root_edges(search.tree)["N_v"].sum() > 100

    cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
    while search.simulations:  # With no worker at all, a timed search still ends.
        search.run(seconds=0.5)
        assert_at_rest(search)


def test_a_killed_worker_comes_back_and_evaluates(cluster, model):
    settings = SearchSettings(cluster=cluster.address, workers=1, n_thr=4, memory_mb=64)
    search = model.searches(settings)(0)
    search.set_position(GoGame(9))
    search.run(100)
    gc.collect()
    (worker,) = (
        process
        for process in psutil.Process().children(recursive=True)
        if process.status() != psutil.STATUS_ZOMBIE and "ray::_Server" in "".join(process.cmdline())
    )
    worker.kill()
    psutil.wait_procs([worker], timeout=5)
    evaluated = root_edges(search.tree)["N_v"].sum()
    search.run(500)
    assert root_edges(search.tree)["N"].sum() == 600
    assert root_edges(search.tree)["N_v"].sum() > evaluated


def test_gtp_plays_with_the_cluster(cluster):
    options = ["--model", "9x9", "--simulations", 200, "--set", f"cluster={cluster.address}"]
    done = alphago("gtp", *options, input="play b E5\ngenmove w\nquit\n")
    assert (done.returncode, [len(reply) for reply in done.stdout.split("\n\n")]) == (
        0,
        [2, 4, 2, 0],
    )


def test_a_wrong_address_is_refused(started, tmp_path):
    def run(address):
        return alphago("run", "quick", "--set", f"hardware.cluster={address}", cwd=tmp_path)

    with socket.create_server(("127.0.0.1", 0)) as stranger:
        address = f"127.0.0.1:{stranger.getsockname()[1]}"
        assert_refused(run(address), address, "no Ray head answered")
    assert_refused(run(address), address, "cannot be reached")
    assert_refused(run("head-node"), "HOST:PORT")
    assert not list(tmp_path.iterdir())

"""The kernels that run networks, against sums written out in NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from alphago.compute import processor
from alphago.games.go.features.planes import input_planes
from alphago.networks.compiled import CompiledTower
from alphago.networks.dense import Dense
from alphago.networks.layers import Layer
from tests.helpers import outputs_of


def random_layer(rng, *shape):
    kernel = rng.normal(size=shape) * (2 / np.prod(shape[:-1])) ** 0.5
    return Layer(kernel.astype("f4"), rng.normal(size=shape[-1]).astype("f4") / 3)


def convolved(flow, layer):
    reach, (_, rows, columns, _) = len(layer.kernel) // 2, flow.shape
    padded = np.pad(flow, [(0, 0), (reach, reach), (reach, reach), (0, 0)])
    return layer.bias + sum(
        padded[:, y : y + rows, x : x + columns] @ layer.kernel[y, x]
        for y, x in np.ndindex(layer.kernel.shape[:2])
    )


@pytest.mark.usefixtures("either_registers")
@pytest.mark.parametrize("residual", [False, True])
@pytest.mark.parametrize(
    ("rows", "columns", "first", "filters", "boards"),
    [(19, 19, 5, 48, 2), (9, 9, 5, 20, 7), (6, 7, 3, 16, 13), (8, 8, 3, 33, 1), (3, 3, 5, 1, 50)],
)
def test_a_tower_is_its_convolutions(rows, columns, first, filters, boards, residual):
    rng = np.random.default_rng(rows)
    layers = [random_layer(rng, first, first, 70, filters)]
    layers += [random_layer(rng, 3, 3, filters, filters) for _ in range(4)]
    # Few kinds of cell, as in a real position. Some planes hold counts.
    kinds = rng.choice(np.uint8([0, 1, 3]), (9, 70), p=[0.8, 0.15, 0.05])
    planes = kinds[rng.integers(9, size=(boards, rows, columns))]
    flows = [planes.astype(float)]
    for number, layer in enumerate(layers):
        skipped = flows[-2] if residual and number in (2, 4) else 0
        flows.append(np.maximum(convolved(flows[-1], layer) + skipped, 0))
    tower = CompiledTower(layers, residual)
    together = tower(planes)
    np.testing.assert_allclose(together, flows[-1].reshape(boards, -1, filters), atol=2e-4)
    with ThreadPoolExecutor(3) as threads:
        alone = np.concatenate(list(threads.map(tower, planes[:, None])))
    assert np.array_equal(alone, together)
    assert tower(planes[:0]).shape == (0, rows * columns, filters)


@pytest.mark.usefixtures("either_registers")
@pytest.mark.parametrize(
    ("rows", "inputs", "outputs"), [(1, 1, 1), (5, 48, 16), (23, 7, 35), (6, 9, 60), (7, 3, 96)]
)
def test_a_dense_layer_is_a_product(rows, inputs, outputs):
    rng = np.random.default_rng(0)
    layer, given = random_layer(rng, inputs, outputs), rng.normal(size=(3, rows, inputs))
    dense, expected, given = Dense(layer), given @ layer.kernel + layer.bias, given.astype("f4")
    np.testing.assert_allclose(dense(given), expected, atol=1e-5)
    np.testing.assert_allclose(dense(given[0], relu=True), expected[0].clip(0), atol=1e-5)
    pooled = dense(given, relu=True, mean=True)
    np.testing.assert_allclose(pooled, expected.clip(0).mean(axis=1), atol=1e-5)


@pytest.mark.usefixtures("int8_anywhere")
def test_int8_is_heeded_only_where_it_is_faster(model, sample, monkeypatch):
    network, planes = model.network("sl"), input_planes(sample.positions()[:8].boards())
    exact = outputs_of(network, planes)
    assert not np.array_equal(outputs_of(network, planes, int8=True), exact)
    monkeypatch.setattr(processor, "multiplies_bytes", lambda: False)
    assert np.array_equal(outputs_of(network, planes, int8=True), exact)

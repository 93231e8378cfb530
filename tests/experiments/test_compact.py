"""Models whose kernels are stored as small whole numbers."""

import h5py
import numpy as np
import pytest

from alphago.core.errors import InputError
from alphago.games.go.features.planes import input_planes
from alphago.play.models.classic import ClassicModel
from experiments import compact
from tests.helpers import outputs_of


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compact") / "model"
    compact.main("9x9", folder)
    return ClassicModel(folder)


def test_rounding_keeps_each_filters_sum_and_survives_outliers_and_dead_outputs():
    kernel = np.random.default_rng(0).normal(size=(3, 3, 200, 4)).astype(np.float32)
    kernel[..., 0], kernel[0, 0, 0, 1] = 0, 1000
    whole, step = compact.rounded(kernel, 0.25)
    error = (whole * step - kernel) / step
    assert np.abs(error).max() < 1
    assert np.abs(error.sum(axis=(0, 1))).max() < 0.501
    assert not whole[..., 0].any()


def test_a_compact_model_is_far_smaller_and_says_much_the_same(small, model, sample):
    planes = input_planes(sample.positions()[:300].boards())
    for part in ("sl", "rl", "value"):
        assert small.file(part).stat().st_size < model.file(part).stat().st_size / 6
        ours, exact = (outputs_of(each.network(part), planes).ravel() for each in (small, model))
        assert 0.98 < np.corrcoef(ours, exact)[0, 1] < 1
        np.testing.assert_array_equal(small.network(part).ranges, model.network(part).ranges)
    assert small.file("tree").read_bytes() == model.file("tree").read_bytes()
    assert small.manifest == model.manifest


def test_compacting_again_loses_nothing_more_and_overwrites_nothing(small, tmp_path):
    compact.main(str(small.folder), tmp_path / "again")
    again = ClassicModel(tmp_path / "again").network("sl")
    np.testing.assert_array_equal(again.trunk[1].kernel, small.network("sl").trunk[1].kernel)
    with pytest.raises(InputError, match="already exists"):
        compact.main("9x9", tmp_path / "again")


def test_damage_to_a_compressed_kernel_is_noticed(small, tmp_path):
    compact.main(str(small.folder), tmp_path / "copy")
    file = tmp_path / "copy" / "sl.h5"
    with h5py.File(file) as opened:
        chunk = opened["trunk/1/kernel"].id.get_chunk_info(0)
    content = bytearray(file.read_bytes())
    content[chunk.byte_offset + chunk.size // 2] ^= 0x10
    file.write_bytes(content)
    with pytest.raises(InputError, match=r"sl\.h5: damaged"):
        ClassicModel(file.parent).network("sl")

import pytest
from llvmlite import binding

from alphago.compute.hardware import Hardware
from alphago.training.devices import uses_bfloat16


@pytest.mark.parametrize(
    ("features", "by_default"),
    [
        pytest.param("avx2 sse4a", False, id="Zen 3"),
        pytest.param("avx2 sse4a avx512bf16", True, id="Zen 4"),
        pytest.param("avx2 avx512bf16", False, id="Cooper Lake"),
        pytest.param("avx2 avx512bf16 amx-bf16", True, id="Sapphire Rapids"),
    ],
)
def test_bfloat16_is_the_default_where_it_is_faster(monkeypatch, features, by_default):
    with monkeypatch.context() as patch:
        patch.setattr(
            binding, "get_host_cpu_features", lambda: dict.fromkeys(features.split(), True)
        )
        assert not uses_bfloat16(Hardware())  # The tests limit TensorFlow's instructions.
        patch.delenv("ONEDNN_MAX_CPU_ISA")
        assert uses_bfloat16(Hardware()) == by_default
        assert uses_bfloat16(Hardware(mixed_precision=True))
        assert not uses_bfloat16(Hardware(mixed_precision=False))

"""Exported networks run without this package, and say what the model says."""

import json
import subprocess
import sys

import numpy as np
import pytest

from alphago import api
from tests.api.test_library import played
from tests.helpers import alphago, assert_refused

WITHOUT_US = """
import glob, sys
sys.modules["alphago"] = None
import keras, numpy as np, onnxruntime
for file in glob.glob("*/*.onnx"):
    planes = np.load(file.split("/")[0] + ".npy").astype(np.float32)
    np.savez(file + ".npz", *onnxruntime.InferenceSession(file).run(None, {"planes": planes}))
    outputs = keras.saving.load_model(file.replace(".onnx", ".keras"))(planes)
    np.savez(file.replace(".onnx", ".keras.npz"), *keras.tree.flatten(outputs))
"""


def test_plain_onnx_runtime_and_plain_keras_agree_with_the_model(tmp_path):
    from alphago.classic.networks.architecture import export, value_network
    from alphago.core.files import write_json

    papers = tmp_path / "models/papers"  # The paper's head, on fewer planes.
    export(value_network(9, 12, 4, 2, 4), api.Position.PLANES[:12]).save(papers / "value.h5")
    write_json(papers / "manifest.json", "model", {"size": 9, "komi": 7.5, "search": {}})
    expected = {}
    for name, source, komi in (("a", "9x9", 5.5), ("b", "zero-9x9", 7.5), ("c", papers, 7.5)):
        model, positions = (
            api.load(source),
            played("B9 C9 A8 B8 B7 C7 E5 D8 C8", komi=komi).history(),
        )
        api.export(source, out=tmp_path / name, komi=komi)
        np.save(tmp_path / f"{name}.npy", model.planes(positions))
        if name == "b":
            expected["b/dual"] = [model.policy(positions), model.value(positions)]
            continue
        expected[f"{name}/value"] = [model.value(positions)]
        for part in ("sl", "rl") if name == "a" else ():
            expected[f"a/{part}"] = [model.policy(positions, part)]
    subprocess.run([sys.executable, "-c", WITHOUT_US], cwd=tmp_path, check=True)
    for stem, arrays in expected.items():
        for kind in ("onnx", "keras"):
            found = np.load(tmp_path / f"{stem}.{kind}.npz").values()
            for theirs, ours in zip(found, arrays, strict=True):
                np.testing.assert_allclose(theirs, ours, atol=1e-4, rtol=0, strict=True)


def test_it_replaces_only_its_own_files(tmp_path):
    assert api.export("zero-9x9", out=tmp_path)["files"] == ["dual.keras", "dual.onnx"]
    api.export("zero-9x9", out=tmp_path)
    assert len(json.loads((tmp_path / "export.json").read_text())["planes"]) == 17
    (tmp_path / "dual.keras").write_text("fine-tuned")
    assert_refused(
        alphago("export", "--model", "zero-9x9", "--out", tmp_path), "dual.keras", "--force"
    )
    assert (tmp_path / "dual.keras").read_text() == "fine-tuned"
    with pytest.raises(api.InputError, match=r"knows only the komi 7\.5"):
        api.export("zero-9x9", out=tmp_path, komi=0.5)

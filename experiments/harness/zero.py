"""What the studies of AlphaGo Zero share: its runs, and its networks as players."""

from pathlib import Path

from alphago.core.locks import locked
from alphago.play.models.zero import ZeroModel
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline_files import find_pipeline, load_settings
from alphago.stages.runner import run_stages
from alphago.stages.settings import ZeroSettings
from alphago.stages.zero.pipeline import ZeroPipeline
from experiments.harness.lab import Changes, Lab

_SMOKE = {
    "loop": {"iterations": 1, "games": 4, "gate_games": 2, "gate_simulations": 2},
    "self_play": {"simulations": 2},
    "network": {"filters": 4, "blocks": 1, "units": 4, "steps": 2, "batch": 8, "curve_points": 1},
}
_CPU = {"loop.iterations": 48, "network.steps": 6000, "network.curve_points": 3}


def zero_run(lab: Lab, gated: bool) -> ZeroPipeline:
    """With its self-play stage done."""
    file = find_pipeline("zero-9x9")
    settings = lab.pick(
        load_settings(ZeroSettings, file, _SMOKE),
        load_settings(ZeroSettings, file, _CPU),
        ZeroSettings(),
    )
    shared: Changes = lab.settings.model_dump(
        include={"size", "komi", "seed", "threads", "hardware"}
    )
    settings = settings.changed({**shared, **({} if gated else {"loop.gate": 0})}, "study")
    pipeline = ZeroPipeline("lab", settings, lab.folder)
    lab.used.seeds.add(settings.seed)
    with locked(lab.folder):
        run_stages(pipeline, [pipeline.stages["self-play"]])
    return pipeline


def as_model(lab: Lab, pipeline: ZeroPipeline, network: Path) -> ZeroModel:
    """A network in the lab's folder, with the pipeline's search settings."""
    name = "+".join(network.relative_to(lab.folder).with_suffix("").parts[1:])
    write_model(lab.folder / "models" / name, pipeline.manifest(), {"dual": network})
    return ZeroModel(lab.folder / "models" / name)

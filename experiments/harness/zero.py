"""What the studies of AlphaGo Zero share: its runs, and its networks as players."""

from pathlib import Path

from alphago.core.files import locked
from alphago.play.models.model import Model
from alphago.stages.model_folder import write_model
from alphago.stages.pipeline_files import find_pipeline, load_run
from alphago.stages.runner import run_stages
from alphago.stages.settings import ZeroSettings
from alphago.stages.zero import ZeroPipeline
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
    pipeline = lab.pick(
        load_run(ZeroSettings, file, _SMOKE), load_run(ZeroSettings, file, _CPU), ZeroSettings()
    )
    shared: Changes = lab.pipeline.model_dump(
        include={"size", "komi", "seed", "threads", "hardware"}
    )
    pipeline = pipeline.changed({**shared, **({} if gated else {"loop.gate": 0})}, "study")
    plan = ZeroPipeline("lab", pipeline, lab.folder)
    lab.seeds.add(pipeline.seed)
    with locked(lab.folder):
        run_stages(plan, [plan.stages["self-play"]])
    return plan


def as_model(lab: Lab, plan: ZeroPipeline, network: Path) -> Model:
    """A network in the lab's folder, with the plan's search settings."""
    name = "+".join(network.relative_to(lab.folder).with_suffix("").parts[1:])
    write_model(lab.folder / "models" / name, plan.manifest(), {"dual": network})
    return Model(lab.folder / "models" / name)

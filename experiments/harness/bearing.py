"""Which stages an ablation has to train again, for its settings to reach its measure."""

from collections.abc import Collection

from alphago.stages.classic.pipeline import ClassicPipeline
from alphago.stages.runner import wanted_stages
from alphago.stages.stage import Stage

#: The kinds of stage whose results each measure reads.
READS = {
    "policy_accuracy": ("sl",),
    "rollout_accuracy": ("rollout",),
    "tree_accuracy": ("rollout",),
    "rl_win_rate": ("rl",),
    "value_mse": ("value",),
    "search_win_rate": ("sl", "rollout", "value"),
}
#: The settings and sections that say what a stage runs on, and so bear on any stage.
MACHINE = ("hardware", "threads")
#: For each of the others, the kinds of stage that it belongs to.
_BELONGS_TO = {
    "sgf": ("ingest",),
    "filters": ("ingest",),
    "komi": ("rl", "value-data"),
    "passes": ("rl",),
    "sl": ("sl",),
    "rollout": ("rollout",),
    "rl": ("rl",),
    "value_data": ("value-data",),
    "value": ("value",),
}


def section_of(key: str) -> str:
    return key.partition(".")[0]


def _kind(stage: Stage) -> str:
    """Its name without the number of its pass."""
    return stage.name.rstrip("-0123456789")


def stages_read(pipeline: ClassicPipeline, measure: str) -> list[Stage]:
    """Those of the last pass."""
    kinds = list(READS[measure])
    if measure == "search_win_rate" and pipeline.settings.search.priors == "rl":
        kinds.append("rl")
    return [pipeline.parts[kind][0] for kind in kinds]


def stages_to_train(pipeline: ClassicPipeline, measure: str, keys: Collection[str]) -> list[str]:
    """In order. A setting's own stage is enough if the measure reads it. Otherwise the stages
    between the two are trained as well. The lab's model supplies all the rest."""
    read = stages_read(pipeline, measure)
    needed = {need for stage in read for need in wanted_stages(pipeline, None, stage.name)}
    sections = {section_of(key) for key in keys}
    kinds = {kind for section in sections for kind in _BELONGS_TO.get(section, ())}
    trained = set(read) if sections & {*MACHINE} else set()
    passed_on: set[Stage] = set()
    for stage in filter(needed.__contains__, pipeline.stages.values()):
        if passed_on & {*stage.needs} or (_kind(stage) in kinds and stage not in read):
            passed_on.add(stage)
        if stage in passed_on or _kind(stage) in kinds:
            trained.add(stage)
    return [s.name for s in pipeline.stages.values() if s in trained and _kind(s) != "ingest"]

"""The paper's figures and ablations. See docs/experiments.md."""

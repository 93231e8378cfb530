"""An outside engine judges our players. It only measures: nothing is trained on its verdicts."""

"""Learning the SL, rollout, tree and RL policies, and the value network."""

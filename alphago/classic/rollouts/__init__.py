"""The linear policies p_π and p_τ, and rollouts."""

"""The policy networks p_σ and p_ρ, and the value network v_θ."""

"""The pipeline of AlphaGo Zero and AlphaZero for Go."""

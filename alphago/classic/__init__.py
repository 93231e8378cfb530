"""AlphaGo as published in 2016."""

"""AlphaGo (Silver et al., Nature 2016). The supported Python interface is `alphago.api`."""

__version__ = "0.1.0"

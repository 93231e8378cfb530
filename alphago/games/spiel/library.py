"""OpenSpiel, which is an extra. Import it from here."""

from alphago.core.errors import InputError

try:
    import pyspiel
    from open_spiel.python.observation import make_observation
except ImportError:
    raise InputError("games other than Go need OpenSpiel: pip install open_spiel") from None

__all__ = ["make_observation", "pyspiel"]

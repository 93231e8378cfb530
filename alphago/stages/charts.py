"""What the reports share: their templates, and charts that are embedded in them."""

import base64
import io
from pathlib import Path
from typing import cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure

TEMPLATES = Path(__file__).with_name("templates")


def chart(title: str, across: str, up: str) -> Axes:
    axes = Figure(figsize=(4.6, 3), layout="constrained").subplots()
    axes.set(title=title, xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    return axes


def embedded(axes: Axes) -> dict[str, str]:
    """A finished chart, as the page takes it."""
    axes.set_xlim(left=0)
    if len(axes.lines) > 1:
        axes.legend(frameon=False)
    image = io.BytesIO()
    cast(Figure, axes.figure).savefig(image, format="svg", metadata={"Date": None})
    return {"title": axes.get_title(), "svg": base64.b64encode(image.getvalue()).decode()}

"""Filling in HTML templates, so that users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2


def render(template: Path, **values: Any) -> bytes:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(template.parent), autoescape=True)
    return pages.get_template(template.name).render(**values).encode(errors="replace")

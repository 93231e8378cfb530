"""The docs name files and functions that exist."""

import re
from pathlib import Path

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = re.compile(r"`((?:\w+/)+\w+\.py)`(?:: ((?:`[\w.]+`(?:, )?)+))?")


def test_every_file_and_name_that_they_cite_exists():
    cited = [found for page in PAGES for found in REFERENCE.findall(page.read_text("utf-8"))]
    assert len(cited) > 50
    for path, names in cited:
        (file,) = filter(Path.is_file, (ROOT / "alphago" / path, ROOT / path))
        for name in re.findall(r"\w+", names):
            assert re.search(rf"^\s*(def |class )?{name}\b", file.read_text("utf-8"), re.M), name

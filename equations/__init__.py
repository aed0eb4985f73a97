"""The library, written in the equation language, and the few lines that find its files."""

from pathlib import Path

FOLDER = Path(__file__).parent
PRELUDE = FOLDER / "prelude.eq"


def library_files(shelf: str) -> dict[str, Path]:
    """The files of `lib`, `models`, `chapters` or `notes`, by their short names."""
    return {path.stem: path for path in sorted((FOLDER / shelf).glob("*.eq"))}

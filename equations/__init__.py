"""The library, written in the equation language, and the few lines that find its files."""

from pathlib import Path

FOLDER = Path(__file__).parent
PRELUDE = tuple(sorted((FOLDER / "prelude").glob("*.eq")))
"""What every file knows without an import."""
SHELVES = ("models", "pretrained", "systems", "lib", "chapters", "notes")


def library_files(shelf: str) -> dict[str, Path]:
    """The files of one of the shelves, by their short names."""
    return {path.stem: path for path in sorted((FOLDER / shelf).glob("*.eq"))}


def importable_files() -> dict[str, Path]:
    return library_files("lib") | library_files("pretrained")

"""Checks that the generated code makes as it runs, written as more equations."""

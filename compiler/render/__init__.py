"""Shows a spec back to its reader: as it was understood, and as SymPy equations."""

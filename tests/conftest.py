import os
from pathlib import Path

# Compiled kernels are kept between runs, apart from the user's own.
os.environ.setdefault("EQC_CACHE", str(Path(__file__).parent.parent / "build" / "test-cache"))

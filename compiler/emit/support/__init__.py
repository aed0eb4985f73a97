"""The code that generated kernels call and that runs them. It imports only NumPy, SciPy and Numba.

It never runs from here. `source` joins the files into one text for a given precision and vector width, which is
cached as a module or pasted into the output of `eqc compile`.
"""

import re
from pathlib import Path

_FILES = {
    "cpu": "common exchange vectors extended special bessel functions checksums routines tiles multiply"
    " lapack spectra factors analytic matrices clocks arena workers crowding machine",
    "cuda": "common exchange device extended special bessel threads ../../matrices hosted cublas replay launcher",
}


def source(backend: str, dtype: str, lanes: int, registers: int) -> str:
    texts = [(Path(__file__).parent / f"{name}.py").read_text(encoding="utf-8") for name in _FILES[backend].split()]
    local = re.compile(r"^from (\.+\w+|__future__) import (\([^)]*\)|.*)(  # .*)?\n", re.MULTILINE)
    text = "\n\n".join(re.sub(r"\n{4,}", "\n\n\n", local.sub("", text)) for text in texts)
    settings = {"real: Any": f"np.{dtype}", "LANES": lanes, "REGISTERS": registers}
    for name, value in settings.items():
        text = re.sub(rf"^{name} = .*$", f"{name} = {value}", text, count=1, flags=re.MULTILINE)
    return text

"""Times `eqc lsp` from an edit to its diagnostics, through a client, on models of the library.

python benchmarks/typing_latency.py [NAME…]
"""

from __future__ import annotations

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from eqc.equations import library_files

_EDITS = 9
_ENDINGS = {
    "sound": "\\mathrm{{extra}} = {}\n",
    "shape": "\\mathrm{{extra}} = [1; 2] + [1; 2; {}]\n",
    "broken": "\\mathrm{{extra}} = ({} +\n",
}


def cpu_seconds(pid: int) -> float:
    """On Linux."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def main(folder: Path) -> None:
    client, published = LanguageClient("benchmark", "1"), asyncio.Queue[types.PublishDiagnosticsParams]()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    await client.start_io(sys.executable, "-m", "eqc", "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    assert client._server
    files = library_files("models") | library_files("pretrained")
    pid = client._server.pid
    print("Median ms to the edit's own diagnostics, and to the end of the analysis; wall (CPU).")
    print(" " * 10, *(f"{state:>22}" for state in _ENDINGS))
    for name in sys.argv[1:] or files:
        uri, text = (folder / f"edited-{name}.eq").as_uri(), files[name].read_text(encoding="utf-8")
        client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "eq", 0, text)))
        await published.get()
        row, version, start = [], 0, types.Position(0, 0)
        nothing = types.InlayHintParams(types.TextDocumentIdentifier(uri), types.Range(start, start))
        for state, ending in _ENDINGS.items():
            times = []
            for _ in range(_EDITS):
                version += 1
                change = types.TextDocumentContentChangeWholeDocument(text + ending.format(version))
                document = types.VersionedTextDocumentIdentifier(version, uri)
                began, used = time.perf_counter(), cpu_seconds(pid)
                client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
                found = await published.get()
                first = time.perf_counter() - began, cpu_seconds(pid) - used
                assert (found.version, len(found.diagnostics)) == (version, state != "sound"), found
                await client.text_document_inlay_hint_async(nothing)  # it is answered after the analysis
                times.append((*first, time.perf_counter() - began, cpu_seconds(pid) - used))
                await asyncio.sleep(0.2)
                while not published.empty():
                    published.get_nowait()
            medians = (1000 * statistics.median(column) for column in zip(*times, strict=True))
            row.append("{:.0f} ({:.0f}), {:.0f} ({:.0f})".format(*medians).rjust(22))
        print(f"{name:10}", *row, flush=True)
        client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
        await published.get()
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name)))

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
_ENDINGS = {"sound": "\\mathrm{{extra}} = {}\n", "broken": "\\mathrm{{extra}} = ({} +\n"}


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
    print(f"{'median ms':10}", *(f"{f'{state}: wall':>13} {'CPU':>5}" for state in _ENDINGS))
    for name in sys.argv[1:] or files:
        uri, text = (folder / f"edited-{name}.eq").as_uri(), files[name].read_text(encoding="utf-8")
        client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "eq", 0, text)))
        await published.get()
        row, version = [], 0
        for state, ending in _ENDINGS.items():
            times = []
            for _ in range(_EDITS):
                version += 1
                change = types.TextDocumentContentChangeWholeDocument(text + ending.format(version))
                document = types.VersionedTextDocumentIdentifier(version, uri)
                began, used = time.perf_counter(), cpu_seconds(client._server.pid)
                client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
                found = await published.get()
                times.append((time.perf_counter() - began, cpu_seconds(client._server.pid) - used))
                assert (found.version, len(found.diagnostics)) == (version, state == "broken"), found
                await asyncio.sleep(0.1)
            wall, cpu = (1000 * statistics.median(column) for column in zip(*times, strict=True))
            row.append(f"{wall:13.0f} {cpu:5.0f}")
        print(f"{name:10}", *row, flush=True)
        client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
        await published.get()
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name)))

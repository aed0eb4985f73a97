"""The protocol's messages in and out. The compiler runs in one other thread, so that messages are always read."""

from __future__ import annotations

import asyncio
import gc
import logging
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Error, Source, Span
from eqc.runtime.compilation.build import load_parser

from . import answers
from .analysis import Analysis
from .files import OpenFile
from .positions import Positions
from .verdicts import own_output
from .workspace import Workspace, path_for, path_of

T = TypeVar("T")
_LOG = logging.getLogger(__name__)
_IDLE = 2.0
"""Seconds without work after which garbage is collected. Collecting as it is made takes a quarter of an analysis."""


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("eqc", version("eqc"), types.TextDocumentSyncKind.Full)
        self.files = dict[str, OpenFile]()
        self.tasks = set[asyncio.Task[None]]()
        self.compiler = ThreadPoolExecutor(1)
        self._collection: asyncio.TimerHandle | None = None

    @property
    def positions(self) -> Positions:
        return Positions(self.workspace.position_codec, {file.path: uri for uri, file in self.files.items()})

    async def compute(self, work: Callable[[Workspace], T]) -> T:
        """On the texts as they are now. If it is cancelled before it starts, it never does."""
        sources = ((file.path, self.workspace.get_text_document(uri).source) for uri, file in self.files.items())
        workspace = Workspace({path: text.replace("\r\n", "\n").replace("\r", "\n") for path, text in sources})
        loop = asyncio.get_running_loop()
        if self._collection:
            self._collection.cancel()
        self._collection = loop.call_later(_IDLE, self.compiler.submit, gc.collect)
        return await loop.run_in_executor(self.compiler, work, workspace)

    def changed(self, uri: str | None) -> None:
        """Check that file, and then those that read it. Without one, any file may have changed on disk."""
        path = self.files[uri].path if uri in self.files else None
        for other in sorted(self.files, key=lambda other: other != uri):
            file = self.files[other]
            is_read = file.analysis is None or any(path == path_of(x) for x in file.analysis.spec.texts)
            if other == uri or is_read or path is None:
                if path:
                    file.stop_judging()
                file.stop_checking()
                file.checking = self._started(self._check(other, file))

    def close(self, uri: str) -> None:
        if file := self.files.pop(uri, None):
            file.stop_judging()
            file.stop_checking()

    def _started(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def ended(task: asyncio.Task[None]) -> None:
            self.tasks.remove(task)
            if not task.cancelled() and (error := task.exception()):
                _LOG.error("a task failed", exc_info=error)
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"eqc: {error}"))

        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(ended)
        return task

    async def _check(self, uri: str, file: OpenFile) -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        def show_early(partial: Analysis) -> None:
            if task and not (task.done() or task.cancelling()):
                self._publish(uri, answers.diagnostics(partial, (), self.positions))

        def preview(partial: Analysis) -> None:
            loop.call_soon_threadsafe(show_early, partial)

        try:
            analysis = await self.compute(lambda workspace: file.analysed(workspace, preview))
        except Exception as error:
            _LOG.info("%s cannot be read", uri, exc_info=True)
            bug = Diagnostic(Code.INTERNAL, f"eqc has a bug, and cannot read this: {type(error).__name__}: {error}")
            start = Span(Source(str(file.path), ""), 0, 0)
            file.stop_judging()
            found = error.diagnostics if isinstance(error, Error) else [bug]
            self._publish(uri, [self.positions.diagnostic(diagnostic, start) for diagnostic in found])
            return
        if analysis is not file.judged:
            file.stop_judging()
            self._show(uri, file, analysis)
            judging = file.verdicts.complete(analysis, lambda: self._show(uri, file, analysis))
            file.judged, file.judging = analysis, self._started(judging)

    def _show(self, uri: str, file: OpenFile, analysis: Analysis) -> None:
        """A verdict that passes is an inlay hint, or a diagnostic of the least severity where there are no hints."""
        texts, workspace = self.client_capabilities.text_document, self.client_capabilities.workspace
        marks = [x for x in file.verdicts.shown(analysis) if not (x[1].passed and texts and texts.inlay_hint)]
        self._publish(uri, answers.diagnostics(analysis, marks, self.positions))
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support and analysis.claims:
            self.workspace_inlay_hint_refresh(None)

    def _publish(self, uri: str, found: list[types.Diagnostic]) -> None:
        number = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, number))


def _follow_files(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        server.close(document.uri)
        server.files[document.uri] = OpenFile(path_for(document.uri, document.language_id))
        server.changed(document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def edited(params: types.DidChangeTextDocumentParams) -> None:
        server.changed(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.close(params.text_document.uri)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
        server.changed(None)

    for method in (types.TEXT_DOCUMENT_DID_SAVE, types.WORKSPACE_DID_CHANGE_WATCHED_FILES):
        server.feature(method)(lambda _: server.changed(None))

    @server.feature(types.SHUTDOWN)
    async def shut_down(_: None) -> None:
        for uri in list(server.files):
            server.close(uri)
        await asyncio.gather(*server.tasks, return_exceptions=True)


def _answer(server: Server, method: str, answer: Callable[[answers.Context, Any], object], options: object) -> None:
    async def handle(params: Any) -> object:
        if (file := server.files.get(params.text_document.uri)) is None:
            return None
        positions = server.positions

        def work(workspace: Workspace) -> object:
            try:
                analysis = file.analysed(workspace)
            except Error:  # it is shown as a diagnostic
                return None
            return answer(answers.Context(analysis, workspace, positions, file.verdicts), params)

        return await server.compute(work)

    server.feature(method, options)(handle)


def serve() -> None:
    output, server = own_output(), Server()
    logging.getLogger("pygls").setLevel(logging.ERROR)
    _follow_files(server)
    for method, (answer, options) in answers.REQUESTS.items():
        _answer(server, method, answer, options)
    load_parser()
    gc.set_threshold(2_000_000)
    gc.freeze()  # or each collection would go through all of SymPy
    server.start_io(stdout=output)

"""An editor for the tests: pygls's own client, talking to `eqc lsp` over standard input and output."""

import asyncio
import re
import sys
from collections import defaultdict

from lsprotocol import types
from pygls.lsp.client import LanguageClient

PATIENCE = 120


def units(text):
    return len(text.encode("utf-16-le")) // 2


def edited(text, edits):
    """As an editor that counts in UTF-16 would."""
    data = text.encode("utf-16-le")
    starts = [0, *(units(text[: found.end()]) for found in re.finditer("\n", text))]
    for edit in sorted(edits, key=lambda x: (x.range.start, x.range.end), reverse=True):
        start, end = (2 * (starts[x.line] + x.character) for x in (edit.range.start, edit.range.end))
        data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
    return data.decode("utf-16-le")


class Editor:
    def __init__(self, capabilities=None):
        self.loop, self.client = asyncio.new_event_loop(), LanguageClient("tests", "1")
        self.texts, self.versions, self.published = {}, defaultdict(int), defaultdict(list)
        self.complaints = []
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda x: self.published[x.uri].append(x))
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda x: self.complaints.append(x.message))
        self.client.report_server_error = lambda error, _: self.complaints.append(error)
        self.wait(self.client.start_io(sys.executable, "-m", "eqc", "lsp"))
        self.process = self.client._server
        self.wait(self.client.initialize_async(types.InitializeParams(capabilities or types.ClientCapabilities())))
        self.client.initialized(types.InitializedParams())

    def wait(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, PATIENCE))

    def until(self, condition):
        async def poll():
            while not (found := condition()):
                await asyncio.sleep(0.002)
            return found

        return self.wait(poll())

    def stop(self):
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        self.wait(self.client.stop())
        self.loop.close()

    def type(self, uri, text, language="eq"):
        """Opens the buffer, or replaces its text. Nothing is saved."""
        self.versions[uri] += 1
        if uri in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(uri, language, self.versions[uri], text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = text
        return uri

    def close(self, uri):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
        del self.texts[uri]

    def diagnostics(self, uri, condition=lambda found: True):
        """The latest for its present text, once they meet the condition."""

        self.hints(uri)  # its answer follows the analysis, so that no early stage is taken for the whole

        def current():
            last = self.published[uri][-1:]
            return last if last and last[0].version == self.versions[uri] and condition(last[0].diagnostics) else None

        return list(self.until(current)[0].diagnostics)

    def at(self, uri, marked):
        """The place of the § in a piece of its text."""
        text = self.texts[uri]
        before = text[: text.index(marked.replace("§", "")) + marked.index("§")].split("\n")
        position = types.Position(len(before) - 1, units(before[-1]))
        return {"text_document": types.TextDocumentIdentifier(uri), "position": position}

    def text_at(self, uri, span):
        return edited(self.texts[uri], [types.TextEdit(types.Range(x, x), "§") for x in (span.start, span.end)]).split(
            "§"
        )[1]

    def hover(self, uri, marked):
        found = self.wait(self.client.text_document_hover_async(types.HoverParams(**self.at(uri, marked))))
        return found.contents.value if found else None

    def definitions(self, uri, marked):
        return self.wait(self.client.text_document_definition_async(types.DefinitionParams(**self.at(uri, marked))))

    def references(self, uri, marked, with_declaration=True):
        params = types.ReferenceParams(types.ReferenceContext(with_declaration), **self.at(uri, marked))
        return self.wait(self.client.text_document_references_async(params))

    def placeholder(self, uri, marked):
        params = types.PrepareRenameParams(**self.at(uri, marked))
        return self.wait(self.client.text_document_prepare_rename_async(params)).placeholder

    def rename(self, uri, marked, name):
        params = types.RenameParams(new_name=name, **self.at(uri, marked))
        return self.wait(self.client.text_document_rename_async(params)).changes

    def renamed(self, uri, marked, name):
        return edited(self.texts[uri], self.rename(uri, marked, name)[uri])

    def completions(self, uri, marked):
        found = self.wait(self.client.text_document_completion_async(types.CompletionParams(**self.at(uri, marked))))
        return {item.label: item for item in reversed(found)}

    def fixes(self, uri, diagnostic):
        context = types.CodeActionContext([diagnostic])
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), diagnostic.range, context)
        return self.wait(self.client.text_document_code_action_async(params))

    def hints(self, uri):
        everything = types.Range(types.Position(0, 0), types.Position(10**6, 0))
        params = types.InlayHintParams(types.TextDocumentIdentifier(uri), everything)
        found = self.wait(self.client.text_document_inlay_hint_async(params))
        return {x.position.line: x.label for x in found or ()}

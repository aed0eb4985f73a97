// Starts `eqc lsp`, and starts it again when its settings change.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start(fileEvents) {
  const settings = vscode.workspace.getConfiguration("eqc");
  const languages = settings.get("documents") ? ["eq", "latex", "markdown"] : ["eq"];
  const documentSelector = languages.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme })));
  const server = { command: settings.get("path"), args: ["lsp"] };
  client = new LanguageClient("eqc", "eqc", server, { documentSelector, synchronize: { fileEvents } });
  return client.start();
}

async function deactivate() {
  if (client?.isRunning()) await client.stop();
}

function activate(context) {
  const files = vscode.workspace.createFileSystemWatcher("**/*.{eq,tex,sty}");
  const settings = vscode.workspace.onDidChangeConfiguration(async (change) => {
    if (change.affectsConfiguration("eqc")) {
      await deactivate();
      await start(files);
    }
  });
  context.subscriptions.push(files, settings);
  return start(files);
}

module.exports = { activate, deactivate };

// The TextMate grammar, under the tokenizer that VS Code uses.
const assert = require("node:assert");
const fs = require("node:fs");
const test = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const registry = new textmate.Registry({
  onigLib: oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => oniguruma),
  loadGrammar: async () => require("./syntaxes/eq.tmLanguage.json"),
});

// A line, a part of it, and that part's scope.
const CASES = [
  [String.raw`param \mathbf{W} \in \mathbb{R}^D`, "param", "storage.type.eq"],
  [String.raw`param \mathbf{W} \in \mathbb{R}^D`, String.raw`\in`, "keyword.operator.eq"],
  [String.raw`param \mathbf{W} \in \mathbb{R}^D`, String.raw`\mathbb{R}`, "support.type.eq"],
  [String.raw`y = \int \infty`, String.raw`\int`, "support.function.eq"],
  [String.raw`y = \int \infty`, String.raw`\infty`, "support.other.command.eq"],
  [String.raw`    claim x = \alpha \tag{7.1}`, "claim", "keyword.control.eq"],
  [String.raw`    claim x = \alpha \tag{7.1}`, "7.1", "entity.name.tag.eq"],
  [String.raw`minimize L with \operatorname{SGD}[0.5]`, "with", "keyword.control.eq"],
  [String.raw`minimize L with \operatorname{SGD}[0.5]`, "SGD", "entity.name.function.eq"],
  [String.raw`minimize L with \operatorname{SGD}[0.5]`, "0.5", "constant.numeric.eq"],
  [String.raw`y = 5 \% 2 % size \alpha`, String.raw`% size \alpha`, "comment.line.percentage.eq"],
  ["import gpt2-lora % why", "gpt2-lora", "entity.name.namespace.eq"],
  ["train with batch-size = 8", "batch-size", "variable.parameter.eq"],
  ['load W = "h.{l}.weight"', '"h.{l}.weight"', "string.quoted.double.eq"],
  ["update:", "update", "keyword.control.eq"],
  ["state = 2", "state ", "source.eq"],
];

for (const [line, part, scope] of CASES) {
  test(`${part} in ${line}`, async () => {
    const { tokens, ruleStack } = (await registry.loadGrammar("source.eq")).tokenizeLine(line, textmate.INITIAL);
    const token = tokens.find(({ startIndex, endIndex }) => line.slice(startIndex, endIndex) === part);
    assert.strictEqual(token?.scopes.at(-1), scope);
    assert.strictEqual(ruleStack.depth, 1, "nothing runs on into the next line");
  });
}

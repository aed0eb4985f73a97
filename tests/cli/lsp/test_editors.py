"""The manual's lines, in Neovim itself, and the words of the VS Code grammar."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from eqc.grammar.keywords import KEYWORDS

ROOT = Path(__file__).parents[3]
SESSION = r"""
local seen = {}
local function await(what, condition) assert(vim.wait(100000, condition, 20), what) end
local function line(number) return vim.api.nvim_buf_get_lines(0, number - 1, number, true)[1] end

await("an error", function() return #vim.diagnostic.get(0) > 0 end)
local first = vim.diagnostic.get(0)[1]
seen.error = line(first.lnum + 1):sub(first.col + 1, first.end_col)

vim.api.nvim_win_set_cursor(0, { first.lnum + 1, first.col })
vim.lsp.buf.code_action({ apply = true })
await("no error", function() return #vim.diagnostic.get(0) == 0 end)

vim.api.nvim_win_set_cursor(0, { 1, 6 })
vim.lsp.buf.rename("v")
await("the rename", function() return line(1):find("v}") end)
seen.text = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")

await("the verdict", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
seen.verdict = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label
io.stdout:write(vim.json.encode(seen))
vim.cmd("qall!")
"""


def has_neovim():
    asked = ["nvim", "--clean", "--headless", "+if has('nvim-0.11') | quit | endif", "+cquit"]
    return shutil.which("nvim") and subprocess.run(asked, stdin=subprocess.DEVNULL).returncode == 0


def test_a_session_in_neovim(tmp_path):
    if not has_neovim():
        pytest.skip("it needs Neovim 0.11 or later")
    (tmp_path / "init.lua").write_text(re.search(r"(?s)```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text())[1])
    (tmp_path / "session.lua").write_text(SESSION)
    (tmp_path / "a.eq").write_text("given 𝐱 ∈ ℝ^2\ny = 𝐱 + \\tahn[𝐱]\nclaim y_1 - x_1 = \\tanh[x_1]\n", "utf-8")
    folders = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE")}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["nvim", "--headless", "-n", "-u", "init.lua", "a.eq", "+luafile session.lua", "+cquit"],
        cwd=tmp_path,
        env=os.environ | folders | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "error": "\\tahn",
        "text": "given \\mathbf{v} ∈ ℝ^2\ny = \\mathbf{v} + \\tanh[\\mathbf{v}]\nclaim y_1 - v_1 = \\tanh[v_1]",
        "verdict": "proved",
    }


@pytest.mark.parametrize("keyword", KEYWORDS)
def test_the_grammar_knows_each_keyword(keyword):
    grammar = json.loads((ROOT / "editors/vscode/syntaxes/eq.tmLanguage.json").read_text("utf-8"))
    patterns = [rule.get("match") or rule["begin"] for rule in grammar["patterns"] if "include" not in rule]
    assert [found[1] for x in patterns if (found := re.match(x, f'{keyword} x "y"'))] == [keyword]

"""The LaTeX commands and Unicode characters that the language knows, and which of them are synonyms."""

from .token_kinds import TokenKind

GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ϵ", "varepsilon": "ε", "zeta": "ζ",
    "eta": "η", "theta": "θ", "vartheta": "ϑ", "iota": "ι", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν",
    "xi": "ξ", "pi": "π", "varpi": "ϖ", "rho": "ρ", "varrho": "ϱ", "sigma": "σ", "varsigma": "ς", "tau": "τ",
    "upsilon": "υ", "phi": "ϕ", "varphi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω", "Gamma": "Γ", "Delta": "Δ",
    "Theta": "Θ", "Lambda": "Λ", "Xi": "Ξ", "Pi": "Π", "Sigma": "Σ", "Upsilon": "Υ", "Phi": "Φ", "Psi": "Ψ",
    "Omega": "Ω", "ell": "ℓ", "imath": "ı",
}  # fmt: skip

ACCENTS = {
    "hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307", "ddot": "\u0308", "check": "\u030c",
    "breve": "\u0306", "overrightarrow": "\u20d7", "overleftarrow": "\u20d6",
}  # fmt: skip

FONTS = {"mathbf": "bold", "mathcal": "cal", "mathbb": "blackboard", "mathrm": "upright", "mathit": "plain"}
FONT_SWITCHES = {"bf": "mathbf", "cal": "mathcal", "rm": "mathrm", "it": "mathit", "boldmath": "mathbf"}

OPERATOR_NAMES = {
    "exp", "log", "ln", "sin", "cos", "tan", "tanh", "sinh", "cosh", "arctan", "arcsin", "arccos",
    "det", "max", "min", "arg", "argmax", "argmin", "Pr", "Re", "Im", "sup", "inf", "dim",
}  # fmt: skip
"""Commands that LaTeX sets as upright words."""

SYNONYMS = {
    "boldsymbol": "mathbf", "bm": "mathbf", "vec": "mathbf", "pmb": "mathbf", "textbf": "mathbf",
    "mathscr": "mathcal", "mathds": "mathbb", "mathbbm": "mathbb",
    "text": "mathrm", "textrm": "mathrm", "mbox": "mathrm", "operatorname": "mathrm", "mathsf": "mathrm",
    "mathtt": "mathrm", "textit": "mathrm", "textsf": "mathrm", "texttt": "mathrm", "textnormal": "mathrm",
    "widehat": "hat", "widetilde": "tilde", "overline": "bar",
    "dfrac": "frac", "tfrac": "frac", "cfrac": "frac", "dbinom": "binom", "tbinom": "binom",
    "leq": "le", "leqslant": "le", "geq": "ge", "geqslant": "ge", "neq": "ne",
    "longleftarrow": "leftarrow", "gets": "leftarrow", "rightarrow": "to", "longrightarrow": "to",
    "ldots": "dots", "cdots": "dots", "dotsc": "dots", "intercal": "top", "wedge": "land", "vee": "lor",
    "lnot": "neg", "mod": "bmod", "lbrace": "{", "rbrace": "}",
    "Vert": "|", "parallel": "|", "qquad": "quad", "overbrace": "underbrace", "cr": "\\",
    "stackrel": "overset", "equiv": "triangleq", "doteq": "triangleq", "coloneq": "triangleq", "dotsb": "dots",
    "vdots": "dots", "ddots": "dots", "longmapsto": "mapsto", "implies": "Rightarrow", "iff": "Leftrightarrow",
    "Longrightarrow": "Rightarrow", "Longleftrightarrow": "Leftrightarrow", "impliedby": "Leftarrow",
    "Longleftarrow": "Leftarrow", "searrow": "downarrow", "nearrow": "uparrow", "dotsm": "dots", "hdots": "dots",
    "iint": "int", "iiint": "int",
}  # fmt: skip

SPACING = {
    ",", ";", ":", "!", " ", ">", "\n", "enspace", "thinspace", "limits", "nolimits", "displaystyle", "textstyle",
    "scriptstyle", "nonumber", "notag", "middle", "big", "Big", "bigg", "Bigg", "bigm", "Bigm", "mathop",
    "[", "]", "(", ")", "medspace", "thickspace", "allowbreak", "mathord", "mathinner", "mathbin", "mathrel", "smash",
}  # fmt: skip
OPENERS = {"left", "bigl", "Bigl", "biggl", "Biggl"}
CLOSERS = {"right", "bigr", "Bigr", "biggr", "Biggr"}
DECORATIONS = {"hspace", "phantom", "vphantom", "label", "color", "textcolor"}
"""Commands whose one argument is not mathematics."""

GRIDS = {
    "cases": "cases", "dcases": "cases", "bmatrix": "matrix", "pmatrix": "matrix", "matrix": "matrix",
    "array": "matrix", "smallmatrix": "matrix", "vmatrix": "determinant",
}  # fmt: skip
ALIGNMENTS = {"aligned", "split", "align", "align*", "equation", "equation*", "gathered", "multline"}

_SINGLE_TOKENS = {
    TokenKind.OPEN: {
        "(": "(", "[": "[", "\\lbrack": "[", "\\{": "\\{", "\\langle": "⟨", "\\lfloor": "⌊", "\\lceil": "⌈",
        "\\lvert": "|", "\\lVert": "‖",
    },
    TokenKind.CLOSE: {
        ")": ")", "]": "]", "\\rbrack": "]", "\\}": "\\}", "\\rangle": "⟩", "\\rfloor": "⌋", "\\rceil": "⌉",
        "\\rvert": "|", "\\rVert": "‖",
    },
    TokenKind.BAR: {"|": "|", "\\vert": "|", "\\|": "‖"},
    TokenKind.SEPARATOR: {",": ",", ";": ";", "\\mid": "|"},
    TokenKind.COLON: {":": ":", "\\colon": ":"},
    TokenKind.PRIME: {"'": "'", "\\prime": "'"},
    TokenKind.OPERATOR: {
        "+": "+", "-": "-", "/": "/", "\\div": "/", "*": "*", "\\ast": "*", "\\star": "*", "!": "!", "\\cdot": "·",
        "\\times": "×", "\\odot": "⊙", "\\circ": "∘", "\\otimes": "⊗", "\\bmod": "mod",
    },
    TokenKind.RELATION: {
        "=": "=", "\\coloneqq": "=", "\\triangleq": "=", "<": "<", "\\lt": "<", ">": ">", "\\gt": ">", "\\le": "≤",
        "\\ge": "≥", "\\ne": "≠", "\\in": "∈", "\\notin": "∉", "\\sim": "∼", "\\leftarrow": "←", "\\to": "→",
        "\\propto": "∝", "\\succ": "≻", "\\succeq": "⪰", "\\approx": "≈", "\\prec": "≺", "\\preceq": "⪯",
        "\\mapsto": "↦", "\\subseteq": "⊆", "\\subset": "⊂", "\\ll": "≪", "\\gg": "≫", "\\downarrow": "↓",
        "\\uparrow": "↑",
    },
    TokenKind.IMPLIES: {"\\Rightarrow": "⇒", "\\Leftarrow": "⇐", "\\Leftrightarrow": "⇔"},
    TokenKind.AND: {"\\land": "∧"},
    TokenKind.OR: {"\\lor": "∨"},
    TokenKind.NOT: {"\\neg": "¬"},
    TokenKind.MARK: {
        "\\sum": "sum", "\\prod": "prod", "\\int": "int", "\\partial": "partial", "\\nabla": "nabla",
        "\\infty": "infty", "\\dots": "dots", "\\top": "top", "\\dagger": "dagger", "\\bullet": "bullet",
        "\\lim": "lim",
    },
    TokenKind.INFIX: {"\\over": "frac", "\\choose": "binom"},
    TokenKind.QUAD: {"\\quad": ""},
    TokenKind.QUANTIFIER: {"\\forall": ""},
    TokenKind.EXISTS: {"\\exists": "∃"},
    TokenKind.CELL: {"&": "&"},
    TokenKind.ROW: {"\\\\": "\\\\"},
    TokenKind.STOP: {".": "."},
}  # fmt: skip
TOKENS = {written: (kind, text) for kind, texts in _SINGLE_TOKENS.items() for written, text in texts.items()}
"""Characters and commands that are one token: its kind, and its canonical text."""

STRUCTURES = {"frac": 2, "binom": 2, "sqrt": 1}
COMMANDS = {
    *GREEK, *ACCENTS, *FONTS, *OPERATOR_NAMES, *SYNONYMS, *STRUCTURES,
    *(text[1:] for text in TOKENS if text.startswith("\\")), "begin", "end", "left", "right", "tag",
}  # fmt: skip

_WORD_TOKENS = {
    TokenKind.IF: {"if": "if", "when": "if", "for": "for"},
    TokenKind.QUANTIFIER: {"for all": ""},
    TokenKind.EXISTS: {"for some": "some"},
    TokenKind.COLON: {"such that": ":", "s.t": ":"},
    TokenKind.AND: {"and": "∧"},
    TokenKind.OR: {"or": "∨"},
    TokenKind.NOT: {"not": "¬"},
    TokenKind.OPERATOR: {"mod": "mod"},
    TokenKind.MARK: {"otherwise": "otherwise", "else": "otherwise"},
    TokenKind.PARITY: {"even": "even", "is even": "even", "odd": "odd", "is odd": "odd"},
}
PROSE = {written: (kind, text) for kind, texts in _WORD_TOKENS.items() for written, text in texts.items()}
"""English inside `\\text{…}` that has a meaning of its own."""

UNICODE = {glyph: "\\" + name for name, glyph in GREEK.items()} | {
    "µ": r"\mu", "∈": r"\in", "∉": r"\notin", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "−": "-", "–": "-",
    "×": r"\times", "·": r"\cdot", "⋅": r"\cdot", "⊙": r"\odot", "∘": r"\circ", "∑": r"\sum", "∏": r"\prod",
    "∂": r"\partial", "∇": r"\nabla", "∞": r"\infty", "…": r"\dots", "⋯": r"\dots", "∼": r"\sim", "←": r"\gets",
    "→": r"\to", "∀": r"\forall", "∧": r"\land", "∨": r"\lor", "¬": r"\neg", "⟨": r"\langle", "⟩": r"\rangle",
    "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "‖": r"\|", "⊤": r"\top", "′": "'", "∗": "*",
    "≔": "=", "≜": "=", "∝": r"\propto", "∫": r"\int", "†": r"\dagger", "•": r"\bullet",
    "ℝ": r"\mathbb{R}", "ℕ": r"\mathbb{N}", "𝔼": r"\mathbb{E}", "𝕀": r"\mathbb{I}", "𝟙": r"\mathbb{1}",
    "ℤ": r"\mathbb{Z}", "ℒ": r"\mathcal{L}", "’": "'", "″": "''", "½": r"\frac{1}{2}", "∣": r"\mid", "∥": r"\|",
    "⩽": r"\le", "⩾": r"\ge", "≡": "=", "≻": r"\succ", "⟵": r"\gets", "÷": "/", "∆": r"\Delta", "⋆": "*",
    "⪰": r"\succeq", "≺": r"\prec", "⪯": r"\preceq", "≈": r"\approx", "⊗": r"\otimes", "∃": r"\exists",
    "⇒": r"\Rightarrow", "⇐": r"\Leftarrow", "⇔": r"\Leftrightarrow", "⟹": r"\Rightarrow", "⟺": r"\Leftrightarrow",
    "↓": r"\downarrow", "↑": r"\uparrow",
}  # fmt: skip
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵀ", [*"0123456789+-", r"\top "], strict=True))
ALPHABETS = {"BOLD": "mathbf", "SCRIPT": "mathcal", "DOUBLE-STRUCK": "mathbb"}
"""The fonts of Unicode's mathematical letters, by the word in a character's name."""
SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₗₘₙₜ", "0123456789+-ijklmnt", strict=True))

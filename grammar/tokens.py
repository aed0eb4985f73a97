"""TeX atoms to tokens: synonyms are merged, typography is put on the letters, and decoration is dropped."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, islice

from . import vocabulary as words
from .codes import Code
from .diagnostics import Span, did_you_mean, error_at, in_place, two_readings
from .macros import take_argument, take_delimited, take_enclosed
from .scan import Atom, words_of
from .syntax import Glyph, Quoted
from .token_kinds import CLOSING, OPENING, TokenKind

_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*([- ][A-Za-z0-9]+)*")
_OPERATORS = {"sum", "prod", "int", "nabla", "max", "min", "argmax", "argmin", "lim", "sup", "inf"}
_IN_DISTRIBUTION = ("d", "D", "L", "dist", "law")
"""What may stand over an equals sign to say so."""
_BARE_PROSE = {"if", "otherwise"}


@dataclass(frozen=True)
class Token:
    kind: TokenKind
    text: str
    span: Span
    glyph: Glyph | None = None
    is_boxed: bool = False
    quoted: Quoted | None = None


def tokenise(line: list[Atom]) -> list[Token]:
    atoms, tokens = deque(line), list[Token]()
    while atoms:
        tokens += _next(atoms)
    return _join_arg(tokens)


def _outermost(tokens: list[Token]) -> Iterator[tuple[int, Token]]:
    """The tokens outside all brackets, with their positions."""
    depth = 0
    for position, token in enumerate(tokens):
        depth += (token.kind in OPENING) - (token.kind in CLOSING)
        if depth == 0 and token.kind not in CLOSING:
            yield position, token


def _braced(inside: list[Token], span: Span) -> list[Token]:
    """Braces group, unless they hold one symbol, or only an operator with its limits."""
    if len(inside) == 1 and inside[0].kind != TokenKind.NUMBER and not (inside[0].glyph and inside[0].glyph.run):
        return [replace(inside[0], span=span)]
    return inside if not inside or _is_operator_with_limits(inside) else _group(inside, span)


def _is_operator_with_limits(tokens: list[Token]) -> bool:
    only_scripts = all(token.kind in (TokenKind.SUB, TokenKind.SUP) for _, token in _outermost(tokens[1:]))
    return tokens[0].text in _OPERATORS and only_scripts and tokens[-1].kind != TokenKind.CLOSE


def _boxed(inside: list[Token], span: Span) -> list[Token]:
    tokens = _braced(inside, span)
    return [replace(tokens[0], is_boxed=True), *tokens[1:]] if tokens else []


def _is_hidden_group(tokens: list[Token]) -> bool:
    depths = list(accumulate((token.kind == TokenKind.LBRACE) - (token.kind == TokenKind.RBRACE) for token in tokens))
    return len(tokens) > 1 and all(depths[:-1]) and not tokens[0].is_boxed


def _name(glyph: Glyph) -> Token:
    return Token(TokenKind.NAME, glyph.text, glyph.span, glyph)


def _group(tokens: list[Token], span: Span) -> list[Token]:
    if found := next((pair for pair in _outermost(tokens) if pair[1].kind == TokenKind.INFIX), None):  # {a \over b}
        position, infix = found
        sides = _group(tokens[:position], span) + _group(tokens[position + 1 :], span)
        return _group([replace(infix, kind=TokenKind.BINARY), *sides], span)
    return [
        Token(TokenKind.LBRACE, "{", replace(span, end=span.start + 1)),
        *tokens,
        Token(TokenKind.RBRACE, "}", span),
    ]


def _is_letter(atom: Atom) -> bool:
    return atom.text.isascii() and atom.text.isalpha()


def _is_digit(atom: Atom) -> bool:
    return atom.text.isascii() and atom.text.isdigit()


def _command(atom: Atom) -> str:
    return words.SYNONYMS.get(atom.text[1:], atom.text[1:]) if atom.text.startswith("\\") else ""


def _next(atoms: deque[Atom]) -> list[Token]:
    """Remove one construct from the front."""
    first = atoms[0]
    if first.text == "{":
        return _braced(*_argument(atoms, first))
    if _is_digit(first) or (first.text == "." and len(atoms) > 1 and _is_digit(atoms[1]) and not atoms[1].spaced):
        return [_number(atoms)]
    atoms.popleft()
    if _is_letter(first):
        text, span = first.text, first.span
        while atoms and _is_letter(atoms[0]) and not atoms[0].spaced:
            text, span = text + atoms[0].text, span | atoms.popleft().span
        if text in _BARE_PROSE and first.spaced:
            return [Token(*words.PROSE[text], span)]
        return [_name(Glyph(span, text, run=len(text) > 1))]
    if first.text == "√":
        return [Token(TokenKind.UNARY, "sqrt", first.span), *_radicand(first, atoms)]
    if first.text in ("^", "_"):
        return _script(first, atoms)
    ahead = first.text + "".join(atoms[k].text for k in range(min(2, len(atoms))) if not atoms[k].spaced)
    for digraph, spelling in ((":=", "="), ("...", "\\dots"), ("<=", "\\le"), (">=", "\\ge"), ("!=", "\\ne")):
        if ahead.startswith(digraph) and (first.spaced or first.text != "!"):  # `n!=6` has a factorial
            span = [atoms.popleft() for _ in digraph[1:]][-1].span
            return [Token(*words.TOKENS[spelling], first.span | span)]
    if first.text == "}":
        raise error_at(Code.UNBALANCED, "this } closes nothing", first.span)
    command = _command(first)
    if command == "\\" and atoms and atoms[0].text == "[" and not atoms[0].spaced:
        _skip_length(atoms)
    if (text := "\\" + command if command else first.text) in words.TOKENS:
        return [Token(*words.TOKENS[text], first.span)]
    if not command:
        raise error_at(Code.SYNTAX, f"the character {first.text!r} has no meaning here", first.span)
    return _after_command(command, first, atoms)


def _ahead(atoms: deque[Atom], count: int) -> str:
    return "".join(atom.written for atom in islice(atoms, count))


def _skip_length(atoms: deque[Atom]) -> None:
    """The `[2pt]` after a line break."""
    if re.match(r"\[ ?-?[\d.]+ ?(pt|ex|em|mm|cm|in)\]", _ahead(atoms, 12)):
        take_delimited(atoms, "[", "]")


def _radicand(sign: Atom, atoms: deque[Atom]) -> list[Token]:
    """Unicode's √ has no bar over its argument, which is one bracket, one number or one letter."""
    if atoms and atoms[0].text == "(":
        return _group(tokenise(take_delimited(atoms, "(", ")")), sign.span)
    return _group([_number(atoms)], sign.span) if atoms and _is_digit(atoms[0]) else _group(*_argument(atoms, sign))


def _number(atoms: deque[Atom]) -> Token:
    text, span = "", atoms[0].span
    while atoms and not (text and atoms[0].spaced):
        if gap := re.match(r"(\\,|\{,\})(?=\d{3}(?!\d))", _ahead(atoms, 7)):  # 10\,000 and 10{,}000
            for _ in range(1 if gap[1] == "\\," else 3):
                atoms.popleft()
        point = atoms[0].text == "." and "." not in text and len(atoms) > 1 and _is_digit(atoms[1])
        if not (point or _is_digit(atoms[0])):
            break
        text, span = text + atoms[0].text, span | atoms.popleft().span
    if exponent := re.match(r"[eE]([-+]?[0-9]+)", _ahead(atoms, 5)):
        span |= atoms[len(exponent[0]) - 1].span
        raise two_readings(
            f"{text}{exponent[0]} could be a power of ten, or arithmetic on {exponent[0][0]}",
            span,
            in_place(span, f"{text} \\times 10^{{{exponent[1]}}}", "for the power of ten"),
            in_place(span, f"{text} {exponent[0][0]} {exponent[1]}", "for the arithmetic"),
        )
    return Token(TokenKind.NUMBER, text, span)


def _argument(atoms: deque[Atom], owner: Atom) -> tuple[list[Token], Span]:
    """Remove one argument. A command that is an argument brings its own along: `x^\\mathrm{T}`."""
    if atoms and _command(atoms[0]) in (*words.FONTS, *words.ACCENTS, *words.STRUCTURES):
        tokens = _next(atoms)
        return tokens, tokens[0].span | tokens[-1].span if tokens else owner.span
    inside, span = _raw_argument(atoms, owner)
    return tokenise(inside), span


def _raw_argument(atoms: deque[Atom], owner: Atom) -> tuple[list[Atom], Span]:
    if atoms and atoms[0].text == "{":
        opening, (inside, closing) = atoms[0], take_enclosed(atoms, "{", "}")
        return inside, opening.span | closing.span
    inside = take_argument(atoms, owner)
    return inside, inside[0].span


def _script(mark: Atom, atoms: deque[Atom]) -> list[Token]:
    if len(atoms) > 1 and _is_digit(atoms[0]) and not atoms[1].spaced:
        digits = "".join(atoms[k].text for k in range(min(3, len(atoms))))
        if re.match(r"\d(\d|\.\d)", digits):
            raise two_readings(
                f"LaTeX takes only the first digit after {mark.text}",
                mark.span | atoms[1].span,
                f"{mark.text}{{…}} with the whole number in the braces",
                f"{mark.text}{{{digits[0]}}} \\cdot … for a product",
            )
    inside, span = _argument(atoms, mark)
    if not inside:
        return []
    primes = 0
    while mark.text == "^" and primes < len(inside) and inside[primes].kind == TokenKind.PRIME:
        primes += 1
    script = [
        Token(TokenKind.SUP if mark.text == "^" else TokenKind.SUB, mark.text, mark.span),
        *_group(inside[primes:], span),
    ]
    return [replace(prime, span=span) for prime in inside[:primes]] + (script if inside[primes:] else [])


def _after_command(command: str, first: Atom, atoms: deque[Atom]) -> list[Token]:
    span = first.span
    if command in words.GREEK:
        return [_name(Glyph(span, command))]
    if command in words.OPERATOR_NAMES:
        return [_name(Glyph(span, command, font="upright"))]
    if command in words.SPACING:
        return []
    if command in (*words.DECORATIONS, *words.FONTS, "tag") and atoms and atoms[0].text == "*":
        atoms.popleft()
    if command in words.DECORATIONS:
        take_argument(atoms, first)
        return []
    if command in words.OPENERS or command in words.CLOSERS:
        return _sized_fence(first, atoms, TokenKind.OPEN if command in words.OPENERS else TokenKind.CLOSE)
    if command in words.FONT_SWITCHES:
        rest = list(atoms)
        atoms.clear()
        return _in_font(words.FONTS[words.FONT_SWITCHES[command]], rest, span | rest[-1].span) if rest else []
    if command in words.FONTS:
        inside, extent = _raw_argument(atoms, first)
        return _in_font(words.FONTS[command], inside, span | extent)
    if command in words.ACCENTS:
        return _accented(command, *_argument(atoms, first), span)
    if command in words.STRUCTURES:
        degree = take_delimited(atoms, "[", "]") if command == "sqrt" and atoms and atoms[0].text == "[" else []
        arguments = [_group(*_argument(atoms, first)) for _ in range(words.STRUCTURES[command])]
        arguments += [_group(tokenise(degree), span)] if degree else []
        head = Token(TokenKind.BINARY if len(arguments) == 2 else TokenKind.UNARY, "root" if degree else command, span)
        return [head, *(token for argument in arguments for token in argument)]
    return _after_layout_command(command, first, atoms)


def _after_layout_command(command: str, first: Atom, atoms: deque[Atom]) -> list[Token]:
    match command:
        case "tag":
            inside, span = _raw_argument(atoms, first)
            return [Token(TokenKind.TAG, words_of(inside), first.span | span)]
        case "begin" | "end":
            inside, span = _raw_argument(atoms, first)
            name = "".join(atom.text for atom in inside)
            if name not in words.GRIDS and name not in words.ALIGNMENTS:
                raise error_at(
                    Code.UNKNOWN_COMMAND, f"unknown environment {name}", span, did_you_mean(name, words.GRIDS)
                )
            if (command, name) == ("begin", "array"):
                take_argument(atoms, first)
            kind = TokenKind.BEGIN if command == "begin" else TokenKind.END
            return [Token(kind, words.GRIDS[name], first.span | span)] if name in words.GRIDS else []
        case "underbrace":
            tokens, span = _argument(atoms, first)
            if atoms and atoms[0].text in ("_", "^"):
                caption = take_argument(atoms, atoms.popleft())
                if len(caption) == 1 and _command(caption[0]) in words.FONTS:
                    take_argument(atoms, caption[0])
            terms = any(position and token.text in ("+", "-") for position, token in _outermost(tokens))
            is_flat = terms or _is_hidden_group(tokens)  # a brace under a sum is no bracket round it
            return tokens if is_flat else _boxed(tokens, span)
        case "boxed":
            return _boxed(*_argument(atoms, first))
        case "overset":
            above, below = _raw_argument(atoms, first), _argument(atoms, first)[0]
            if [token.kind for token in below] == [TokenKind.RELATION]:
                word = "".join(atom.text for atom in above[0] if _is_letter(atom))
                return [replace(below[0], text="≐")] if below[0].text == "=" and word in _IN_DISTRIBUTION else below
            if not below or below[0].text not in _OPERATORS:
                raise error_at(Code.SYNTAX, f"{first.text} goes on a relation or a big operator", first.span)
            return [*below, Token(TokenKind.SUP, "^", first.span), *_group(tokenise(above[0]), above[1])]
        case "underset":
            script = _group(*_argument(atoms, first))
            return [*_argument(atoms, first)[0], Token(TokenKind.SUB, "_", first.span), *script]
        case "substack":
            tokens, _ = _argument(atoms, first)
            return [
                replace(token, kind=TokenKind.SEPARATOR, text=",") if token.kind == TokenKind.ROW else token
                for token in tokens
            ]
        case "not" if atoms and atoms[0].text in ("=", "\\in"):
            relation = atoms.popleft()
            return [Token(TokenKind.RELATION, "≠" if relation.text == "=" else "∉", first.span | relation.span)]
    raise error_at(
        Code.UNKNOWN_COMMAND,
        f"unknown command {first.text}",
        first.span,
        did_you_mean(command, words.COMMANDS, "\\{}", first.span),
        f"a name of your own is written \\operatorname{{{command}}}" if command.isalpha() else "",
    )


def _sized_fence(size: Atom, atoms: deque[Atom], kind: TokenKind) -> list[Token]:
    """After `\\left` or `\\right`, a bar or a full stop is known to open or to close."""
    fence = tokenise([atoms.popleft()]) if atoms else []
    if not fence or fence[0].kind not in (TokenKind.OPEN, TokenKind.CLOSE, TokenKind.BAR, TokenKind.STOP):
        raise error_at(Code.SYNTAX, f"{size.text} needs a bracket after it", size.span)
    return [
        Token(
            kind if fence[0].kind in (TokenKind.BAR, TokenKind.STOP) else fence[0].kind,
            fence[0].text,
            size.span | fence[0].span,
        )
    ]


def _in_font(font: str, inside: list[Atom], span: Span) -> list[Token]:
    text = "".join(" " if _command(atom) in words.SPACING else atom.written for atom in inside)
    text = " ".join(text.split())
    if font == "upright" and text.strip(",. ") in words.PROSE:
        return [Token(*words.PROSE[text.strip(",. ")], span)]
    if font == "upright" and "$" in span.text and (mixed := _prose_and_formulas(inside)):
        return mixed
    if font in ("upright", "plain") and _WORD.fullmatch(text.replace("\\_", "")):
        word = re.sub(r"^arg (?=m)", "arg", text).replace("\\_", "_")
        word = re.sub("[- ]", "_", word)
        return [_name(Glyph(span, word, font="upright" if font == "upright" else "", is_word=True))]
    if font in ("bold", "blackboard") and text in ("0", "1"):
        return [_name(Glyph(span, text, bold=font == "bold", font="" if font == "bold" else font))]
    tokens, depth = tokenise(inside), 0
    for position, token in enumerate(tokens):
        depth += (token.kind == TokenKind.LBRACE) - (token.kind == TokenKind.RBRACE)
        if font == "bold" and depth == 0 and token.kind == TokenKind.NUMBER and token.text in ("0", "1"):
            tokens[position] = _name(Glyph(token.span, token.text, bold=True))
        elif token.glyph and depth == 0:  # a font does not reach the scripts: \mathbf{h_t} is h with the index t
            styled = replace(token.glyph, bold=True) if font == "bold" else replace(token.glyph, font=font)
            tokens[position] = _name(token.glyph if font == "plain" else styled)
    return _widen(tokens, span)


def _prose_and_formulas(inside: list[Atom]) -> list[Token]:
    """`\\text{if $j$ is even}`."""
    if not inside:
        return []
    text, start = inside[0].span.source.text, inside[0].span.start
    start -= text[start - 1] == "$"
    tokens = list[Token]()
    for formula, group in groupby(inside, lambda atom: text.count("$", start, atom.span.start) % 2):
        atoms = list(group)
        phrase = _ahead(deque(atoms), len(atoms)).strip(",. ")
        if not formula and phrase and phrase not in words.PROSE:
            return []
        tokens += tokenise(atoms) if formula or not phrase else [Token(*words.PROSE[phrase], atoms[0].span)]
    return tokens


def _widen(tokens: list[Token], span: Span) -> list[Token]:
    """Let a lone name's span hold the command that styles it."""
    if len(tokens) == 1 and tokens[0].glyph:
        return [_name(replace(tokens[0].glyph, span=span))]
    return tokens


def _accented(accent: str, tokens: list[Token], extent: Span, span: Span) -> list[Token]:
    glyph = tokens[0].glyph if tokens else None
    if (
        glyph is None
        or glyph.run
        or (tokens[1:] and tokens[1].kind not in (TokenKind.SUB, TokenKind.SUP, TokenKind.PRIME))
    ):
        raise error_at(Code.SYNTAX, f"\\{accent} goes on a single name", span | extent)
    return _widen([_name(replace(glyph, accents=(*glyph.accents, accent))), *tokens[1:]], span | extent)


def _join_arg(tokens: list[Token]) -> list[Token]:
    """`\\arg\\max` is one word."""
    joined = list[Token]()
    for token in tokens:
        if joined and joined[-1].text == "arg" and token.text in ("max", "min"):
            token = _name(Glyph(joined.pop().span | token.span, "arg" + token.text, font="upright"))
        joined.append(token)
    return joined

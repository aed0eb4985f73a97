"""The library accounts for the whole book, uses what it defines, and tests each system that it declares."""

import ast
import re
import runpy
from collections import Counter
from pathlib import Path

import pytest

from eqc.equations import SHELVES, library_files
from eqc.runtime.present.catalogue import Part, parts, readers

ROOT = Path(__file__).parents[2]
EQUATIONS = dict(enumerate([6, 14, 18, 36, 23, 48, 8, 23, 6, 10, 20, 30, 3, 21, 33, 34, 50, 53], 2))
"""How many numbered equations each chapter has."""
LIBRARY = list(parts())


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def chapter(number):
    return [part for part in LIBRARY if part.file == f"chapter{number}"]


def test_each_of_the_436_equations_is_stated_or_has_a_reason():
    stated = {t for n in EQUATIONS for p in chapter(n) for t in p.tags if re.fullmatch(rf"{n}\.\d+", t)}
    omitted = {number for part in LIBRARY for number, reason in part.omissions.items() if reason}
    book = {f"{n}.{k}" for n, count in EQUATIONS.items() for k in range(1, count + 1)}
    assert len(book) == 436 and stated | omitted == book and not stated & omitted


@pytest.mark.slow
@pytest.mark.parametrize("number", EQUATIONS)
def test_a_claim_or_a_system_uses_each_tagged_definition(number):
    read = readers(chapter(number)[0])
    statements = (statement for part in chapter(number) if not part.systems for statement in part.statements)
    assert [tag for s in statements if not s.keyword and s.line not in read for tag in s.tags] == []


def test_a_claim_reads_definitions_through_functions_and_other_definitions_and_no_others():
    part = next(part for part in chapter(19) if part.section == "tables")
    tags = {statement.line: statement.tags for statement in part.statements}
    read_by = {tags[line][0]: [tags[c][0] for c in claims] for line, claims in readers(part).items() if tags.get(line)}
    assert read_by == {
        "19.13": ["19.15-greedy"],
        "19.14": ["19.14-average", "19.15-greedy"],
        "19.15": ["19.15-greedy"],
        "19.20": ["19.20-lower"],
    }


def test_each_erratum_is_a_refute_with_a_correction():
    errata = [erratum for part in LIBRARY for erratum in part.errata]
    assert len(errata) == sum(len(re.findall(r"% (?:Erratum|Caveat)", part.text)) for part in LIBRARY) > 90
    assert [e.why for e in errata if e.printed.keyword != "refute" or not (e.printed.tags and e.corrected)] == []


def test_names_of_files_systems_and_identities_are_unique():
    assert repeated(name for shelf in SHELVES for name in library_files(shelf)) == []
    assert repeated(name.casefold() for part in LIBRARY for name in part.systems) == []
    assert repeated(tag for part in LIBRARY if part.shelf == "notes" for tag in part.tags) == []


def test_each_system_has_a_test():
    texts = (path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    nodes = (node for text in texts if "mark.system" in text for node in ast.walk(ast.parse(text)))
    marks = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.system"]
    tested = {ast.literal_eval(name) for mark in marks for name in mark.args}
    assert tested == {name for part in LIBRARY for name in part.systems}


def test_the_catalogue_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "catalogue.py"))["page"]()
    current = page == (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8")
    assert current, "run `make catalogue`"


def test_the_comments_of_fixed_form_are_read():
    text = r"""section s
% Omitted (1.1, 1.2): a picture,
% in words.
% System: A, or B
for k \in [K]:
    % Erratum: the sign
    % is wrong.
    refute a
        = b  \tag{1.3-as-printed}
c = 1
claim a = -b  \tag{1.3} \tag{1.4}
"""
    part = Part("chapters", "chapter1", "s", 11, text)
    assert part.omissions == dict.fromkeys(["1.1", "1.2"], "a picture, in words.") and part.systems == ["A, or B"]
    (erratum,) = part.errata
    assert (erratum.why, erratum.printed.line, erratum.printed.loops) == (
        "the sign is wrong.",
        18,
        (r"for k \in [K]:",),
    )
    assert erratum.corrected.tags == ["1.3", "1.4"]

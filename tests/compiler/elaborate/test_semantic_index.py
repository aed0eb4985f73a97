"""The index that elaboration leaves: names and shapes by position, and error nodes for broken statements."""

import pytest

from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.semantic_index import ErrorNode
from eqc.compiler.elaborate.spec import elaborate
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Source

MODEL = (
    r"size D = 5, H = 7",
    r"given \mathbf{x} \in \mathbb{R}^D",
    r"param W \in \mathbb{R}^{H \times D}",
    r"f[\mathbf{v}] = \sum_j v_j^2",
    r"\mathbf{h} = W \mathbf{x}",
    r"L = f[\mathbf{h}] + u \text{ where}",
    r"    u = h_1",
    r"minimize L over W with SGD",
)
LIBRARY = Source("library.eq", "c = 3")


class Spec:
    def __init__(self, *lines, section=""):
        self.source = Source("spec.eq", "\n".join(lines))
        self.result = elaborate(self.source, section, {}, lambda word, _: LIBRARY if word == "library" else None)
        self.index = self.result.index

    def at(self, line, text):
        return self.source, self.source.starts[line - 1] + self.source.lines[line - 1].index(text)

    def entity(self, line, text):
        return self.index.entity_at(*self.at(line, text))

    def shape(self, line, text):
        axes = self.index.shapes[self.index.term_at(*self.at(line, text))].axes
        return [self.index.sizes.value(axis.size) for axis in axes]

    def broken(self):
        """For each error node by its line, the codes of its errors and the names that it would have introduced."""
        return {
            node.span.line: ([error.code for error in node.errors], [name.text for name in node.names])
            for node in self.index.error_nodes
        }


@pytest.fixture(scope="module")
def model():
    return Spec(*MODEL)


@pytest.mark.parametrize(
    ("line", "text", "key", "kind", "introduced_on"),
    [
        (5, "W", "W", EntityKind.PARAM, 3),
        (5, "x", "x", EntityKind.GIVEN, 2),
        (5, "h", "h", EntityKind.DEFINED, 5),
        (3, "H", "H", EntityKind.SIZE, 1),
        (4, "v_j", "v", EntityKind.FORMAL, 4),
        (4, "j^2", "j", EntityKind.INDEX, 4),
        (6, "f[", "f", EntityKind.FUNCTION, 4),
        (6, "h}", "h", EntityKind.DEFINED, 5),
        (6, "u", "u", EntityKind.DEFINED, 7),
        (8, "W", "W", EntityKind.PARAM, 3),
    ],
)
def test_a_position_gives_the_name_and_where_it_is_introduced(model, line, text, key, kind, introduced_on):
    entity = model.entity(line, text)
    assert (entity.key, entity.kind, entity.span.line) == (key, kind, introduced_on)


def test_a_sign_or_a_bracket_is_no_name(model):
    assert [model.entity(6, text) for text in ("=", "+", "]")] == [None] * 3


def test_a_name_of_the_prelude_is_introduced_there(model):
    assert model.entity(8, "SGD").span.source.name.startswith("prelude/")


def test_a_name_gives_its_uses_its_statement_and_its_tensor(model):
    weights = model.entity(5, "W")
    assert [span.line for span in model.index.references_to(weights)] == [3, 5, 8]
    assert [span.text for span in model.index.declarations[weights]] == [MODEL[2]]
    assert [model.index.sizes.value(axis.size) for axis in model.index.tensors[weights].axes] == [7, 5]


def test_a_position_gives_the_shape_of_the_innermost_term(model):
    assert [model.shape(5, text) for text in ("W", "x", r" \mathbf{x}")] == [[7, 5], [5], [7]]
    assert model.shape(6, "+") == []


def test_a_statement_has_a_reading_for_each_name(model):
    assert not model.result.errors and not model.index.error_nodes
    assert [reading.entity.key for reading in model.index.statement_at(*model.at(1, "size")).readings] == ["D", "H"]
    (reading,) = model.index.statement_at(*model.at(8, "over")).readings
    assert (reading.objective.entity.key, reading.rule.key) == ("L", "SGD")


def test_a_name_leads_into_the_file_that_is_imported():
    assert Spec("import library", "y = 2 c").entity(2, "c").span.source is LIBRARY


def test_a_syntax_error_and_a_shape_error_leave_the_other_statements_elaborated():
    spec = Spec(*MODEL[:3], "a = (1", r"\mathbf{b} = W^T \mathbf{x}", MODEL[4], "c = 2 a", r"d = \|\mathbf{b}\|")
    assert [error.code for error in spec.result.errors] == [Code.UNBALANCED, Code.SHAPE_MISMATCH]
    assert spec.broken() == {
        4: ([Code.UNBALANCED], ["a"]),
        5: ([Code.SHAPE_MISMATCH], [r"\mathbf{b}"]),
        7: ([], ["c"]),
        8: ([], ["d"]),
    }
    assert {"x", "W", "h"} == {name for name in spec.result.program.tensors if "." not in name}
    assert spec.shape(6, r" \mathbf{x}") == [7]
    assert isinstance(spec.index.statement_at(*spec.at(5, "W")), ErrorNode)
    assert (spec.entity(5, "W").key, spec.shape(5, "^T"), spec.entity(8, "b}").key) == ("W", [7, 5], "b")


@pytest.mark.parametrize(
    ("lines", "broken"),
    [
        ([r"given a, b_1 \in \mathbb{R}^{(2}"], {1: ([Code.UNBALANCED], ["a", "b_1"])}),
        ([r"f[a, b] = \nothing"], {1: ([Code.UNKNOWN_COMMAND], ["f"])}),
        (["size A = 2, B = q"], {1: ([Code.UNKNOWN_NAME], ["B"])}),
        (["h = 1", "h = 2"], {2: ([Code.DUPLICATE_NAME], ["h"])}),
        ([r"for k \in (3:", "    a_k = k"], {1: ([Code.UNBALANCED], []), 2: ([], ["a_k"])}),
        (["a = q", "minimize a"], {1: ([Code.UNKNOWN_NAME], ["a"]), 2: ([], [])}),
        ([r"state a \in \mathbb{R}", "update:", r"    a \leftarrow q"], {2: ([], []), 3: ([Code.UNKNOWN_NAME], [])}),
    ],
)
def test_an_error_node_has_its_errors_and_the_names_that_it_would_have_introduced(lines, broken):
    assert Spec(*lines).broken() == broken


def test_an_error_that_stops_elaboration_is_returned_too():
    assert [error.code for error in Spec("a = 1", section="absent").result.errors] == [Code.SECTION]
    spec = Spec(r"param a \in \mathbb{R}", r"L = \imath a", "minimize L")
    assert [error.code for error in spec.result.errors] == [Code.NOT_REAL]
    assert spec.entity(3, "L").span.line == 2

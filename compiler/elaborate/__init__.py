"""Syntax trees to a Program with symbolic sizes. Each layer imports only those above it in this list.

    names/           finds what each statement introduces, and which letters are labels and which indices
    resolve/         gives each formula its structure: call or product, and how far an operator reaches
    mode             what the spec is elaborated for
    semantic_index   what is kept for tools: positions, names, readings, shapes and error nodes
    core/            the state of an elaboration, and the environment `Env`
    lower/           the operations on values that constructs share
    constructs/      a rule for each kind of term, and the table of them
    statements/      declarations, definitions, steps and claims
    advice           adds to an error the hints that need the prelude, or the whole line

There is a driver for each `Mode`, and each returns an immutable result: `spec` for computing, `claims` (and
`documents`) for judging, and `formulas` for printing derivations.
"""

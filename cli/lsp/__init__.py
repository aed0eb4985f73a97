"""`eqc lsp`: an editor's texts and questions in; diagnostics, answers and verdicts out.

server               the protocol, and what runs when
workspace, positions the editor's buffers as specs, and spans as its positions
specs, documents     what each kind of file is found to say; `analysis` is what they have in common
completion, rename   the answers that take more than a look-up; `respelling` writes a name anew
verdicts, judge      claims go to a process of their own, and their verdicts come back
"""

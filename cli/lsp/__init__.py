"""`eqc lsp`: an editor's texts and questions in; diagnostics, answers and verdicts out.

server, answers      the protocol: what runs when, and the answer to each request
workspace, files     the editor's buffers as specs, and what is kept for each; `positions` gives their places
specs, documents     what each kind of file is found to say; `analysis` is what they have in common
completion, rename   the answers that take more than a look-up; `respelling` writes a name anew
verdicts, judge      claims go to a process of their own, and their verdicts come back
"""

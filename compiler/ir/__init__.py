"""The Program, its scalar expressions and operators, and the verifier of both."""

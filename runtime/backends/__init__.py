"""Executors, which run a compiled request on the CPU, on a GPU, in the interpreter, or across MPI ranks."""

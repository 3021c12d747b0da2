"""The compiler for Agents.

It interprets the bytecode of `cooperate` and `learn` over abstract values, and emits LLVM code for a vector of
matches. Both sides of a branch run, each under a mask of the lanes that take it.

Only operations on an allow-list are compiled; any other raises `CompilationError`. Where Python would raise, or a
value leaves the range in which an operation is exact, a guard marks the lane as failed, and that match is replayed
in Python.
"""

"""The memory-one solver as a kernel. Importing this also lets other kernels call its functions."""

from ....core.jit import allow_in_kernels, kernel
from . import memory_one

allow_in_kernels(memory_one)
solve = kernel(memory_one.solve)

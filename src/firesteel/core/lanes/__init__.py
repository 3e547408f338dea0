"""Several numbers as one value in a kernel, for loops that LLVM does not vectorise. These import Numba."""

"""Compiling kernels, and keeping them on disk. These import Numba."""

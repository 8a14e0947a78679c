"""Arrays in, merges out. Nothing here knows of names, files or plots, and smaller always means closer.

Importing this package does not import Numba: only the modules that hold kernels do.
"""

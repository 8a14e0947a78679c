"""Engines for points in few dimensions, on a k-d tree."""

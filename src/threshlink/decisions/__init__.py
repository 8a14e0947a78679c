"""From a tree to the tables that people act on. Every module here imports Polars, so the package is loaded late."""

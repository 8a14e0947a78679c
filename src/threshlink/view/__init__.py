"""Pictures of a clustering. Matplotlib is imported only when one is drawn."""

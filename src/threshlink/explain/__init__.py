"""Why the clusters are what they are."""

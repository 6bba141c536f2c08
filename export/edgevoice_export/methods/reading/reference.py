"""The vowel's score is the `measures` method's. A sentence's is checked between the blob and the graph."""

from edgevoice_export.methods.measures.reference import probes, score

__all__ = ["probes", "score"]

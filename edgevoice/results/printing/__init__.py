"""The pages that a programme prints: participants' cards, and reports made from stored results."""

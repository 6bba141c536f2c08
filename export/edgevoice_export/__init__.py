"""The workstation side of edgevoice: corpora, training, evaluation, export and flashing."""

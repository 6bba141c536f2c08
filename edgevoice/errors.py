"""Faults that a user can mend. Each message is one line that names the cause."""


class EdgevoiceError(ValueError):
    """The command line prints it without a traceback and exits with `exit_status`."""

    exit_status = 1


class UsageError(EdgevoiceError):
    """The call itself is wrong."""

    exit_status = 2


class AudioError(EdgevoiceError):
    """A recording cannot be read, or samples cannot be analysed."""


class ModelError(EdgevoiceError):
    """A model is missing, damaged, inconsistent or too new."""


class TableError(EdgevoiceError):
    """A CSV file cannot be read."""


class EncoderError(ModelError):
    """The speech encoder cannot be had. The model that needs it is not at fault."""


class CorpusError(EdgevoiceError):
    """A corpus cannot be read, or cannot support what was asked of it."""

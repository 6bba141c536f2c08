"""The printable report of `screen`: one self-contained page a recording."""

"""The data forms and options that Python callers pass, to the library or to the client."""

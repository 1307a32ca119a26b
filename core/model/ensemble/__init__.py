"""The kind `ensemble`: a weighted mean of models of the other kinds."""

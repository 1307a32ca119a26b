"""From the data as it was sent to the rows that a model sees."""

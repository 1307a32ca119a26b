"""From the sources that a request names to one record."""

"""From the bytes of a text file to a table of cells, and from names to ids."""

"""The catalog of built-in data sets, their downloads, and the loading of any data set."""

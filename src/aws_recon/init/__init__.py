"""From a folder of files to a catalog that the user finishes."""

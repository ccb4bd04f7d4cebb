"""From files to samples: one table reader, presets over it, and our own NetCDF form."""

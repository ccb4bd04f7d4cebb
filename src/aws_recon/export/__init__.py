"""The reconstruction in the forms that people share: NetCDF, CSV and CDM-OBS."""

# Pully and the LéXPLORE platform on Lake Geneva, hourly, with ERA5 at both.
name: geneva
stations: ../../shared/networks/geneva/observations.nc
observations:
  - {files: ../../shared/networks/geneva/observations.nc, format: netcdf}
predictors:
  - {source: files, dataset: station, files: ../../shared/networks/geneva/predictors.nc}
attributes:
  institution: MeteoSwiss and the LéXPLORE consortium
  acknowledgment: ERA5 by the Copernicus Climate Change Service

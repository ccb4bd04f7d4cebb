# Twenty-five daily rain gauges in Ceará, Brazil, read at 07:00 local time and dated on that day.
name: cariri
step: 1D
day: {ends: "07:00", zone: "-03:00", dated: end}
stations: ../../shared/networks/cariri/observations.nc
observations:
  - {files: ../../shared/networks/cariri/observations.nc, format: netcdf}
attributes:
  institution: FUNCEME, Ceará, Brazil

# The recipe of Zio et al., "Multi-Task Gaussian Process for Imputing Missing Daily Rainfall Data
# Using Nearby Stations: Case of Burkina Faso" (J. Sensor Technology 15), here on the Cariri gauges.
# For your own, replace `day`, `stations` and `observations`.
name: burkina
step: 1D
day: {ends: "07:00", zone: "-03:00", dated: end}
stations: ../../shared/networks/cariri/observations.nc
observations:
  - {files: ../../shared/networks/cariri/observations.nc, format: netcdf}
qc: {preset: basic}
fill: {method: mtgp, radius_km: 100, rank: 2}
evaluate:
  methods: [mtgp, gp, mice, knn, locf, mean, fusion]
  hide: random
  shares: [0.2, 0.4, 0.5]

# The recipe of "Machine Learning-Based Reconstruction of Missing Meteorological Observations Using
# Reanalysis and Satellite Data in West Africa" (Atmosphere 17(9) 884), here on the Geneva network.
# For your own, replace `stations`, `observations` and `predictors`. The study's predictors are:
#   - {source: earth-engine, dataset: era5-land, project: my-project}
#   - {source: earth-engine, dataset: imerg, project: my-project}
# The search takes hours of CPU time. `trials: 0` skips it.
name: wascal
stations: ../../shared/networks/geneva/observations.nc
observations:
  - {files: ../../shared/networks/geneva/observations.nc, format: netcdf}
predictors:
  - {source: files, dataset: station, files: ../../shared/networks/geneva/predictors.nc}
# The study's limits suit tropical lowland: they reject air under 5 °C and pressure under 960 hPa,
# and with them much of Geneva's winter. Elsewhere, use `preset: default` for data to publish.
qc: {preset: wascal}
fill:
  method: best # picked on validation data, where the study picked on its test set
  candidates: [catboost, xgboost, lightgbm]
  trials: 30
  features: 10
evaluate:
  methods: [catboost, xgboost, lightgbm, linear, reanalysis, fusion]
  hide: chronological # the study's masking by gap length is `--hide gaps`

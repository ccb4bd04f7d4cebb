# The recipe of Sirpa-Poma et al., "Development of Hourly Resolution Air Temperature Across Titicaca
# Lake on Auxiliary ERA5 Variables and Machine Learning-Based Gap-Filling" (Sensors 25(23) 7165),
# here on the Geneva network. For your own, replace `stations`, `observations` and `predictors`.
# The study's predictors are {source: earth-engine, dataset: era5-land, project: my-project}.
name: titicaca
stations: ../../shared/networks/geneva/observations.nc
observations:
  - {files: ../../shared/networks/geneva/observations.nc, format: netcdf}
predictors:
  - {source: files, dataset: station, files: ../../shared/networks/geneva/predictors.nc}
qc: {preset: titicaca}
fill:
  method: {air_temperature: random-forest} # the study filled temperature only
  training_rows: 24000 # more than the study's longest record
  min_r2: 0.8
evaluate:
  methods:
    [neighbour-regression, neighbour-forest, random-forest, svm, adaboost, stacking, reanalysis, fusion]
  variables: [air_temperature]
  hide: random # flatters every method that uses the hours beside a gap; compare `--hide gaps`
  shares: [0.3]

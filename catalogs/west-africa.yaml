# An example to copy: a West African network of 10-minute loggers, with ERA5-Land and IMERG from
# Google Earth Engine. No data comes with it. The stations are towns, with rough coordinates.
#
#   1. In the aws-recon folder:  pip install ".[earth-engine]"
#   2. Sign in, once:            earthengine authenticate
#   3. Put your own stations, files, columns and Cloud project below.
#   4. aws-recon check west-africa.yaml
#   5. aws-recon run west-africa.yaml --out west-africa
name: west-africa
step: 1h
period: [2017-01-01, 2025-12-31]  # leave it out to take all that the files hold

stations:  # or the name of a CSV file with these columns
  - {id: LOME, name: Lomé, country: Togo, latitude: 6.17, longitude: 1.25, elevation: 20}
  - {id: KARA, name: Kara, country: Togo, latitude: 9.55, longitude: 1.19, elevation: 340}
  - {id: NAVRONGO, name: Navrongo, country: Ghana, latitude: 10.89, longitude: -1.09, elevation: 200}
  - {id: BOBO, name: Bobo-Dioulasso, country: Burkina Faso, latitude: 11.17, longitude: -4.32, elevation: 460}

observations:
  - files: "logger/{station}/*.csv"  # relative to this file; {station} is an id from above
    format: table
    time: {columns: [Date, Hour], format: "%d/%m/%Y %H:%M", zone: UTC, stamp: end}
    missing: [-999]
    variables:
      air_temperature: {column: TA_Avg, units: degC}
      air_temperature_min: {column: TA_Min, units: degC}
      air_temperature_max: {column: TA_Max, units: degC}
      relative_humidity: {column: RH_Avg, units: "%"}
      air_pressure: {column: BP_Avg, units: hPa}
      solar_radiation: {column: SR_Avg, units: W m-2}
      precipitation: {column: Rain, units: mm}
      wind_speed: {column: WS_Avg, units: m/s, height: 2}
      wind_direction: {column: WD_Avg, units: degree}

predictors:
  # Each station gets its nearest land cell. `project` is a Google Cloud project that is
  # registered for Earth Engine: https://code.earthengine.google.com/register
  - source: earth-engine
    dataset: era5-land
    project: my-project
    # To keep the fields of the whole area too, as Zarr cubes, give west, south, east and north.
    # This box makes about 12 GB over nine years, before compression.
    # region: [-5, 5.5, 2, 11.5]

  # Satellite rain. Provisional values are marked, and a later run replaces them once final.
  - {source: earth-engine, dataset: imerg, project: my-project}

  # With no Google account, use this instead of both (non-commercial use only; no IMERG):
  # - {source: open-meteo}

fill: {method: fusion, max_gap: 400D}  # longer gaps stay empty

attributes:  # go into every NetCDF file
  institution: Your institution
  acknowledgment: >-
    Contains modified Copernicus Climate Change Service information (ERA5-Land), and NASA GPM IMERG V07.

# Twelve hourly stations in Pernambuco, Brazil, 2020 to 2023, from INMET's original files.
name: pernambuco
stations: ../../shared/networks/pernambuco/stations.csv
observations:
  - files: "../../shared/networks/pernambuco/raw/*_{station}_*.CSV"
    format: inmet
attributes:
  institution: Instituto Nacional de Meteorologia (INMET), Brazil

# Four METER ZL6 loggers in Tanzania, half-hourly. The workbooks state their zone, UTC+3.
name: ngorongoro
stations: ../../shared/networks/ngorongoro/stations.csv
observations:
  - files: "../../shared/networks/ngorongoro/*/{station} *.xlsx"
    format: zentra
# From the project's log of the stations' activity.
exclude:
  - {station: z6-14228, variable: precipitation, from: 2023-01-23, to: 2024-11-21, reason: gauge broken by animals}
  - {station: z6-14228, variable: precipitation, from: 2025-10-08, to: 2026-12-31, reason: cable cut}
  - {station: z6-08626, variable: precipitation, from: 2025-01-11, to: 2025-01-13, reason: gauge under repair}
  - {station: z6-08626, variable: precipitation, from: 2025-03-19, to: 2025-09-26, reason: "gauge broken, then tested"}
attributes:
  acknowledgment: >-
    Bailey LD, Naman P, Oltumo L, Courtiol A, Davidian E, Höner OP: Ngorongoro Crater Weather Data

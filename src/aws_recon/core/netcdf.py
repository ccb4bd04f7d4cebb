"""HDF5 crashes the process when two threads use it, even on different files."""

import threading

NETCDF_LOCK = threading.RLock()  # hold it from open to close

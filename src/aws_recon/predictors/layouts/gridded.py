"""Opening gridded data: NetCDF and HDF5 files, and Zarr stores."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import netCDF4
import xarray as xr

from aws_recon.core.netcdf import NETCDF_LOCK
from aws_recon.core.station import Place
from aws_recon.errors import InputError
from aws_recon.predictors.layouts.axes import Grid, grid_of
from aws_recon.predictors.layouts.grid import grid_tracks
from aws_recon.predictors.products import PRODUCTS
from aws_recon.predictors.track import Track

_IMERG_GROUP = "Grid"


@contextmanager
def netcdf_grid(where: str, data: bytes | None, product: str) -> Iterator[Grid | None]:
    """From `data`, or if there is none from the local file `where`."""
    with NETCDF_LOCK:
        try:
            with netCDF4.Dataset("memory" if data else where, memory=data) as root:
                store = xr.backends.NetCDF4DataStore(root.groups.get(_IMERG_GROUP, root))
                dataset = xr.open_dataset(
                    store,
                    decode_times=False,
                    decode_timedelta=False,
                    cache=False,
                    create_default_indexes=False,
                )
                yield grid_of(dataset.assign_attrs(root.__dict__), PRODUCTS[product], where)
        except (OSError, RuntimeError) as error:
            raise InputError(
                f"Cannot read {where} as NetCDF or HDF5 ({error}). If its download was cut off, "
                "download it again."
            ) from None


def zarr_grid(url: str, product: str) -> Grid:
    try:
        dataset = xr.open_zarr(url, chunks=None, decode_times=False, decode_timedelta=False)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"Cannot open {url} as a Zarr store: {error}") from None
    grid = grid_of(dataset, PRODUCTS[product], url)
    if grid is None:
        raise PRODUCTS[product].not_in(url)
    return grid


def zarr_tracks(
    url: str, product: str, steps: slice, places: Sequence[Place]
) -> Iterator[tuple[str, Track]]:
    return grid_tracks(zarr_grid(url, product), PRODUCTS[product], places, steps)

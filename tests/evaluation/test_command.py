import xarray as xr
from typer import Typer
from typer.testing import CliRunner

from aws_recon.cli.evaluate import command
from aws_recon.demo.files import write_network
from aws_recon.demo.simulate import Simulation
from aws_recon.export.spreadsheet import read_csv


def test_it_prints_a_table_and_writes_scores_diagnostics_and_report(tmp_path):
    catalog = write_network(Simulation(2, 20), tmp_path)
    text = catalog.read_text().split("\nfill:")[0]
    catalog.write_text(f"{text}\nfill: {{method: mean, features: 2}}\nevaluate: {{hide: random}}\n")
    app, out = Typer(), tmp_path / "out"
    app.command()(command)
    options = ["--out", str(out), "--methods", "linear, mean", "--workers", "1"]
    result = CliRunner().invoke(app, [str(catalog), *options], catch_exceptions=False)
    assert "air_temperature: RMSE in degC" in result.stdout
    table = read_csv((out / "evaluation" / "scores.csv").read_bytes())
    dataset = xr.load_dataset(out / "evaluation" / "scores.nc", engine="netcdf4")
    assert list(dataset.method) == list(table.method.unique()) == ["linear", "mean"]
    assert list(dataset.group) == ["all", "20%", "40%", "50%"]
    assert len(list((out / "evaluation").glob("*.csv"))) == 10
    series = read_csv((out / "evaluation" / "hidden_series.csv").read_bytes())
    assert list(series.columns[-4:]) == ["observed", "reanalysis", "linear", "mean"]
    assert (out / "report.html").exists()

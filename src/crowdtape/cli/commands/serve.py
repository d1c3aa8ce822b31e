"""`crowdtape serve`."""

import typer

from crowdtape.cli.options import HOST, PORT, Host, Port, Store, open_tape
from crowdtape.cli.output import say

app = typer.Typer()


@app.command()
def serve(*, port: Port = PORT, host: Host = HOST, store: Store) -> None:
    """Show the store on a dashboard, without collecting anything."""
    from crowdtape.web.server import Dashboard

    dashboard = Dashboard(open_tape(store, missing_ok=True).store, host=host, port=port)
    say(f"The dashboard is at {dashboard.url} (Ctrl-C stops it).")
    dashboard.run()

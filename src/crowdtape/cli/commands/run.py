"""`crowdtape run`."""

import threading

import typer

from crowdtape.cli.collecting import Only, SourceUrls, prepare
from crowdtape.cli.options import HOST, PORT, Host, Port, Store
from crowdtape.cli.output import say

app = typer.Typer()


@app.command()
def run(
    *,
    port: Port = PORT,
    host: Host = HOST,
    only: Only = None,
    source_url: SourceUrls = None,
    store: Store,
) -> None:
    """Collect posts, articles and prices, keep a ledger of forecasts, and serve the dashboard."""
    from crowdtape.service import running
    from crowdtape.web.server import Dashboard

    opened, config, sources = prepare(store, only or [], source_url or [])
    dashboard = Dashboard(opened, host=host, port=port)
    serving = threading.Thread(target=dashboard.run, name="dashboard", daemon=True)
    with opened.claim("run"):
        serving.start()
        say(f"Collecting from {', '.join(source.name for source in sources)} into {opened.root}")
        say(f"The dashboard is at {dashboard.url} (Ctrl-C stops it).")
        try:
            running.run(opened, config, sources)
        finally:
            dashboard.server.should_exit = True
            serving.join()
    say("Stopped. The next run goes on from here.")

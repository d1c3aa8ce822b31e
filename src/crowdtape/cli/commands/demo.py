"""`crowdtape demo`."""

import signal
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from crowdtape.cli.options import HOST, PORT, Host, Port
from crowdtape.cli.output import say

app = typer.Typer()


@app.command()
def demo(
    port: Port = PORT,
    host: Host = HOST,
    seed: Annotated[int, Option(min=0, help="Another seed gives another market.")] = 0,
) -> None:
    """Show the dashboard on a simulated market, in a temporary store."""
    from crowdtape.service.demo import Demo
    from crowdtape.store.store import Store
    from crowdtape.web.server import Dashboard

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the store is removed.
    with tempfile.TemporaryDirectory(prefix="crowdtape-") as folder, suppress(KeyboardInterrupt):
        store, stopping = Store(folder), threading.Event()
        dashboard = Dashboard(store, host=host, port=port)
        say("Simulating a market, and importing and scoring it. The first run takes longest.")
        market = Demo(store, seed=seed)
        market.catch_up()
        feeding = threading.Thread(target=market.live, args=(stopping,), daemon=True)
        feeding.start()
        say(f"The dashboard is at {dashboard.url} (Ctrl-C stops it). All its data is simulated.")
        if sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(dashboard.url,), daemon=True).start()
        try:
            dashboard.run()
        finally:
            stopping.set()
            feeding.join()

"""A Ray cluster whose head and workers are separate processes, and which reaches only loopback."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from tests.servers.processes import LOOPBACK

ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # Otherwise the head reports that reporting is off.
    # On any system this makes Ray take loopback for its address. Otherwise it asks for the route
    # to a public name server, and listens on every interface. Ray reads it on import.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "test-token",
    "RAY_enable_metrics_collection": "0",
    "RAY_worker_niceness": "0",  # Otherwise they starve on a busy machine.
    "RAY_memory_monitor_refresh_ms": "0",
}
NODE = {
    "node_ip_address": LOOPBACK,
    "resources": {"TPU": 0},  # About a TPU, Ray would ask Google's metadata service.
    "include_log_monitor": False,
    "object_store_memory": 256 << 20,
    "dashboard_agent_listen_port": 0,
}


class Nodes:
    """A head that does no work itself."""

    def __init__(self, cluster, home):
        self.cluster, self.home, self.workers = cluster, home, []
        self._start(num_cpus=0, include_dashboard=False, no_monitor=True)
        self.address = cluster.address

    def add_worker(self, *, gpus=0, **environment):
        """A node with one core. Its `gpus` are only declared."""
        self.workers.append(self._start(environment, num_cpus=1, num_gpus=gpus))

    def kill(self, worker):
        self.cluster.remove_node(worker, allow_graceful=False)

    def _start(self, environment=(), **options):
        with patch.dict(os.environ, environment, HOME=str(self.home), HF_HUB_OFFLINE="1"):
            return self.cluster.add_node(**NODE, **options)


@contextmanager
def nodes():
    """Its folder has a short path, as its sockets need."""
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder,
        patch.dict(os.environ, ENVIRONMENT, RAY_TMPDIR=folder),
    ):
        from ray._private.ray_constants import ENABLE_RAY_CLUSTER
        from ray.cluster_utils import Cluster

        assert not ENABLE_RAY_CLUSTER, "Ray was imported too early to be kept on loopback."
        # Without this file the head asks three clouds' metadata services which one it runs on,
        # even when usage reporting and the dashboard are off.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        cluster = Cluster()
        try:
            yield Nodes(cluster, folder)
        finally:
            cluster.shutdown()

import os
import re
import subprocess
import sys

import httpx

from crowdtape.web.pages import PAGES


def test_the_demo_is_labelled_on_every_page_and_leaves_nothing_behind(tmp_path):
    command = [sys.executable, "-m", "crowdtape", "demo", "--port", "0"]
    scratch = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=scratch, stderr=subprocess.PIPE, text=True) as demo:
        try:
            url = re.search(r"http://\S+", demo.stderr.readline() + demo.stderr.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                found = client.get("/api/stories").json()
                assert found["simulated"] and found["stories"][0]["authors"] > 1
                for page in PAGES:
                    assert "Simulated data." in client.get(page.path).text
            assert list(tmp_path.glob("crowdtape-*"))
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert not list(tmp_path.glob("crowdtape-*"))

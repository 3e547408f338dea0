"""`python -m tests.platform.services FOLDER` keeps the KDC, HDFS and YARN up between runs of the tests."""

import signal
import sys
from pathlib import Path

from tests.platform.services.hadoop import running_cluster
from tests.platform.services.kerberos import running_kdc

folder = Path(sys.argv[1]).absolute()
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
with running_kdc(folder / "kdc") as kdc, running_cluster(folder / "hadoop", kdc) as cluster:
    (folder / "analyst.sh").write_text("".join(f"export {k}='{v}'\n" for k, v in cluster.env().items()))
    print(
        f"Up. For the tests: export FIRESTEEL_TEST_SERVICES={folder}\nFor a shell: . {folder}/analyst.sh",
        flush=True,
    )
    signal.pause()

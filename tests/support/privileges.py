"""Running a command so that permissions hold for it, even where the tests run as root."""

import os

WITHOUT_PRIVILEGES = (
    ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()
)

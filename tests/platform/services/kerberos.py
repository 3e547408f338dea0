"""MIT's Kerberos server, with a realm of its own in one folder."""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.platform.services.process import HOST, LIGHT_JVM, free_port, serving

REALM = "FIRESTEEL.TEST"
USERS = ("analyst", "guest")
SERVICES = ("hdfs", "yarn", "hive", "HTTP")


@dataclass(frozen=True)
class Kdc:
    folder: Path

    @property
    def config(self) -> Path:
        return self.folder / "krb5.conf"

    def principal(self, name: str) -> str:
        return f"{name}/localhost@{REALM}" if name in SERVICES else f"{name}@{REALM}"

    def keytab(self, name: str) -> Path:
        return self.folder / f"{name}.keytab"

    def env(self, name: str | None = "analyst") -> dict[str, str]:
        """The variables of a process that holds this principal's ticket, or none."""
        variables = self._holding(self.folder / f"{name}.ticket")
        if name and subprocess.run(["klist", "-s"], env=os.environ | variables).returncode:
            self._log_in(name, "24h", variables)
        return variables

    def expired_env(self, name: str = "analyst") -> dict[str, str]:
        """The variables of a process whose ticket has run out."""
        if not (cache := self.folder / f"{name}.expired").exists():
            self._log_in(name, "2s", self._holding(cache))
        time.sleep(max(0, cache.stat().st_mtime + 3 - time.time()))
        return self._holding(cache)

    def _holding(self, cache: Path) -> dict[str, str]:
        return {
            "KRB5_CONFIG": str(self.config),
            "KRB5CCNAME": f"FILE:{cache}",
            "JAVA_TOOL_OPTIONS": " ".join([*LIGHT_JVM, f"-Djava.security.krb5.conf={self.config}"]),
        }

    def _log_in(self, name: str, lifetime: str, variables: dict[str, str]) -> None:
        command = ["kinit", "-l", lifetime, "-kt", self.keytab(name), self.principal(name)]
        subprocess.run(command, env=os.environ | variables, check=True)


@contextlib.contextmanager
def running_kdc(folder: Path) -> Iterator[Kdc]:
    folder.mkdir(mode=0o700, parents=True)
    kdc, port = Kdc(folder), free_port()
    kdc.config.write_text(_config(folder, f"{HOST}:{port}"))
    env = {"KRB5_CONFIG": str(kdc.config), "KRB5_KDC_PROFILE": str(kdc.config)}
    requests = "".join(
        f"addprinc -randkey {kdc.principal(name)}\nktadd -k {kdc.keytab(name)} {kdc.principal(name)}\n"
        for name in (*USERS, *SERVICES)
    )
    for command, typed in [
        ([_program("kdb5_util"), "create", "-s", "-P", os.urandom(16).hex()], ""),
        ([_program("kadmin.local"), "-p", "admin"], requests),
    ]:
        subprocess.run(command, input=typed, env=os.environ | env, check=True, capture_output=True, text=True)
    with serving([_program("krb5kdc"), "-n"], folder / "kdc.log", port, env):
        yield kdc


def _program(name: str) -> str:
    """Debian keeps these off an ordinary user's PATH, though anyone may run them."""
    if found := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return found
    raise RuntimeError(f"{name} is missing. Install Debian's krb5-kdc, krb5-admin-server and krb5-user.")


def _config(folder: Path, address: str) -> str:
    return f"""\
[libdefaults]
default_realm = {REALM}
default_ccache_name = FILE:{folder}/None.ticket
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1

[kdcdefaults]
kdc_listen = {address}
kdc_tcp_listen = {address}

[realms]
{REALM} = {{
    kdc = {address}
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
    max_life = 24h
}}

[logging]
default = STDERR
"""

"""The embedded Redis. It keeps nothing on disk: the sweeper sends again whatever a restart loses."""

from primarysite.local.ports import LOOPBACK
from primarysite.local.processes import Service, private_folder
from primarysite.local.programs import redis_program
from primarysite.settings import Settings
from primarysite.whole_files import write_private


def start(settings: Settings, port: int, password: str) -> None:
    # In a file, since anyone can read a command line.
    configuration = private_folder(settings.home / "run") / "redis.conf"
    lines = [f"bind {LOOPBACK}", f"port {port}", f"requirepass {password}", 'save ""']
    write_private(configuration, "\n".join(lines) + "\n")
    service = Service(settings.home, "redis")
    offset = service.start([redis_program(settings), configuration], options={"env": {"LC_ALL": "C"}})
    service.await_ready(offset, "Ready to accept connections")

"""Runs a command beside a real Ray cluster of two nodes, which ends with it: `python ray_cluster.py COMMAND...`.

Each node has a network namespace, and the one cable joins the two. There is no way out, since Ray's head looks for
cloud metadata services. The command finds the head in `RAY_ADDRESS`, and in `SECOND_NODE` a process whose death is the
death of all that runs on the second node.
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEAD, SECOND = "10.213.0.1", "10.213.0.2"
APART = ["--net", "--pid", "--kill-child", "--mount-proc"]
STORE_BYTES = 200 * 2**20
# By default, a dead node takes Ray about 20 seconds to notice.
HEALTH_CHECKS = {"health_check_period_ms": 500, "health_check_failure_threshold": 3}


def main() -> None:
    if os.getpid() == 1:
        os._exit(run_on_cluster(sys.argv[1:]))
    with tempfile.TemporaryDirectory() as short:  # Ray's sockets need a short path
        environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": short}
        environment["RAY_AUTH_TOKEN"] = secrets.token_hex()  # or Ray would leave one in the home folder
        inside = ["setpriv", "--pdeathsig", "KILL", "unshare", "--map-root-user", *APART, sys.executable, "-P"]
        sys.exit(subprocess.call([*inside, *sys.argv], env=environment))


def run_on_cluster(command: list[str]) -> int:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("this network namespace has a way out")
    joining = f"""
        echo && read head && ip link set lo up && ip address add {SECOND}/30 dev second && ip link set second up &&
        exec "$0" start --block --address "$head" --node-ip-address {SECOND} --num-cpus 1 \
            --object-store-memory {STORE_BYTES} >&2
    """
    start = ["unshare", *APART, "sh", "-ec", joining, str(Path(sys.executable).with_name("ray"))]
    second = subprocess.Popen(start, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    second.stdout.readline()  # its namespace exists
    cabling = f"""
        link set lo up
        address add {HEAD}/32 dev lo
        link add name head type veth peer name second netns {second.pid}
        address add {HEAD}/30 dev head
        link set head up
    """  # The cable goes when the second node does, so the head has its address on the loopback too.
    subprocess.run(["ip", "-batch", "-"], input=cabling, text=True, check=True)

    from ray.cluster_utils import Cluster

    head = {"num_cpus": 1, "node_ip_address": HEAD, "object_store_memory": STORE_BYTES, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args=head | {"_system_config": HEALTH_CHECKS})
    print(cluster.address, file=second.stdin, flush=True)
    while len(cluster.global_state.node_table()) < 2:
        if second.poll() is not None:
            raise SystemExit("the second node did not start")
        time.sleep(0.1)
    return subprocess.call(command, env=os.environ | {"RAY_ADDRESS": cluster.address, "SECOND_NODE": str(second.pid)})


if __name__ == "__main__":
    main()

#!/usr/bin/env bash
# Process 1 of the sandbox: prepares its private mounts and network, then runs Kubernetes until one part of it ends.
# It starts in the state directory, with the cgroups to join as arguments.
set -euo pipefail

# A cgroup namespace is rooted where its first process stands, so the move comes first.
if (($# > 0)); then
  for cgroup; do echo $$ >"$cgroup/cgroup.procs"; done
  exec unshare --cgroup bash "$0"
fi

mount_private_directories() {
  mount --make-rshared /
  mount -t tmpfs tmpfs /run
  mkdir -p var/lib var/log
  mount --bind var/lib /var/lib
  mount --bind var/log /var/log

  # Under systemd-resolved this is a link into /run, which is now empty.
  local resolver
  resolver=$(realpath -m /etc/resolv.conf)
  if [[ $resolver == /run/* ]]; then install -D /dev/null "$resolver"; fi
  mount --bind resolv.conf "$resolver"

  # The kubelet insists on its own values for these, and they belong to the whole machine: it gets copies.
  local setting copy
  for setting in /proc/sys/{vm/{overcommit_memory,panic_on_oom},kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}}; do
    copy=$(mktemp -p /run)
    cat "$setting" >"$copy"
    mount --bind "$copy" "$setting"
  done
}

mount_cgroups_v1() {
  mount -t tmpfs tmpfs /sys/fs/cgroup
  local options hierarchy controller
  for options in $(cut -d: -f2 /proc/self/cgroup); do
    hierarchy=${options#name=}
    mkdir "/sys/fs/cgroup/$hierarchy"
    mount -t cgroup -o "${options/#name=/none,name=}" cgroup "/sys/fs/cgroup/$hierarchy"
    if [[ $hierarchy == *,* ]]; then
      for controller in ${hierarchy//,/ }; do ln -s "$hierarchy" "/sys/fs/cgroup/$controller"; done
    fi
  done
}

mount_cgroups_v2() {
  umount --lazy /sys/fs/cgroup
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  # Only a group without processes can pass controllers on to the pods' groups.
  mkdir /sys/fs/cgroup/node
  echo $$ >/sys/fs/cgroup/node/cgroup.procs
  local controller
  for controller in $(</sys/fs/cgroup/cgroup.controllers); do
    echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control
  done
}

# Service addresses need a default route before iptables sees them. It leads to a bridge with no ports.
create_network() {
  hostname sandbox
  ip link set lo up
  ip link add node0 up type bridge
  ip address add "$NODE_ADDRESS/24" dev node0
  ip route add default dev node0
  echo 1 >/proc/sys/net/ipv4/ip_forward
  [[ -d /proc/sys/net/bridge ]] || modprobe br_netfilter
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
}

# A part that ends is started again only if that was asked for: see restartPart.
start() {
  {
    while
      "$@" &>"$LOGS/$1.log" &
      echo $! >"/run/$1.pid"
      wait $! || true
      rm "/run/$1.restart" 2>/dev/null
    do :; done
    echo "$1 ended; its log is $LOGS/$1.log:"
    tail -n 5 "$LOGS/$1.log"
  } &
}

start_kubernetes() {
  start containerd --config containerd.toml
  # The data never outlives the processes, so nothing is gained by syncing it.
  start etcd --data-dir /var/lib/etcd --unsafe-no-fsync --quota-backend-bytes $((8 << 30)) \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --listen-peer-urls http://127.0.0.1:2380 --heartbeat-interval 20 --election-timeout 200
  # gRPC waits a second before it dials again.
  until (: </dev/tcp/127.0.0.1/2379) 2>/dev/null; do sleep 0.02; done

  start kube-apiserver --etcd-servers http://127.0.0.1:2379 \
    --secure-port "$API_PORT" --advertise-address "$NODE_ADDRESS" --service-cluster-ip-range "$SERVICE_RANGE" \
    --tls-cert-file certificate.pem --tls-private-key-file key.pem \
    --token-auth-file tokens.csv --authorization-mode RBAC --allow-privileged \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file certificate.pem --service-account-signing-key-file key.pem \
    --kubelet-client-certificate certificate.pem --kubelet-client-key key.pem \
    --kubelet-preferred-address-types InternalIP \
    --feature-gates MutatingAdmissionPolicy=true --runtime-config admissionregistration.k8s.io/v1beta1=true
  until kubectl --kubeconfig kubeconfig get --raw /readyz &>/dev/null; do
    (($(jobs -rp | wc -l) == 3)) || exit 1
    sleep 0.1
  done

  local controller=(--kubeconfig kubeconfig --leader-elect=false --secure-port 0 --kube-api-qps 1000 --kube-api-burst 2000)
  start kube-controller-manager "${controller[@]}" \
    --service-account-private-key-file key.pem --root-ca-file certificate.pem
  # The scheduler can miss a claim that binds at the moment it turns the pod down, and by default looks again after five minutes.
  start kube-scheduler --pod-max-in-unschedulable-pods-duration 2s "${controller[@]}"
  start kubelet --kubeconfig kubeconfig --config kubelet.json --node-ip "$NODE_ADDRESS"
  start kube-proxy --kubeconfig kubeconfig --cluster-cidr "$POD_RANGE" --oom-score-adj 0 \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
  start coredns -conf Corefile
}

mount_private_directories
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then mount_cgroups_v2; else mount_cgroups_v1; fi
create_network
touch prepared
start_kubernetes
wait -n

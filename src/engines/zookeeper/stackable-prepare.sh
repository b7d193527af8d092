#!/bin/bash
# Runs once for each pod. With its own copy of zoo.cfg, a server that crashes while a change is rolled out comes back as it was.
set -euo pipefail

cp -f /stackable/config/zoo.cfg /stackable/rwconfig/
mkdir -p /stackable/log/{prepare,_vector-state}

message="Copied zoo.cfg to /stackable/rwconfig"
if [[ $PREPARE_LOGS_TO == *console* ]]; then echo "$message"; fi
if [[ $PREPARE_LOGS_TO == *file* ]]; then echo "$message" >>/stackable/log/prepare/container.stdout.log; fi

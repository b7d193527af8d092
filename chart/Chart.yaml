apiVersion: v2
name: keelson
description: A Kubernetes operator for replicated and sharded databases
type: application
version: 0.1.0
appVersion: 0.1.0

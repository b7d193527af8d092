apiVersion: v2
name: shelf
description: A small addon to copy. It runs Valkey as a primary with replicas, driven by scripts alone
version: 0.1.0

# The name of the definitions, which Clusters refer to.
name: shelf
# The versions on offer. Each is a tag of the image.
repository: docker.io/valkey/valkey
versions: [9.1.0]

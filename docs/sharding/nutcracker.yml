# One proxy a site. It lists that site's node of each cluster, under names that are the same at every site.
tally:
  listen: 127.0.0.1:6379
  redis: true
  hash: crc32a
  hash_tag: "{}"
  distribution: modula
  # Ejecting a node would send its keys to the wrong cluster.
  auto_eject_hosts: false
  timeout: 5000
  servers:
    - 127.0.0.1:7379:1 shard0
    - 127.0.0.1:7479:1 shard1

# Prometheus alert rules for the states of a Tally node that need a person. docs/monitoring.md says what to do.
# TallyNodeDown expects the scrape job to be named "tally".
groups:
  - name: tally
    rules:
      - alert: TallyNodeDown
        expr: up{job="tally"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: TallyDiskFull
        expr: max_over_time(tally_disk_full[2m]) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses writes: its disk is full"
      - alert: TallyDamage
        # A node finds most damage as it starts, before the first scrape, so this cannot wait for an increase.
        expr: tally_damage_total > 0 unless tally_damage_total == tally_damage_total offset 1h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has found damaged data"
      - alert: TallyPeerUnreachable
        expr: tally_peer_reachable == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach {{ $labels.peer }}, so conditional writes fail"
      - alert: TallyPeerLagging
        expr: tally_peer_lag_seconds > 60 and tally_peer_reachable == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} is over a minute behind {{ $labels.instance }}"
      - alert: TallyClockSkew
        expr: abs(tally_peer_clock_skew_seconds) > 5 and tally_peer_reachable == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The clocks of {{ $labels.instance }} and {{ $labels.peer }} are over 5 seconds apart"
      - alert: TallyCatchUpStuck
        expr: tally_catching_up == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been catching up for an hour"
      - alert: TallyTombstonesUncollected
        expr: tally_oldest_tombstone_age_seconds > 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds tombstones that are over a day old"
      - alert: TallySlowDisk
        expr: rate(tally_sync_duration_seconds_sum[5m]) / rate(tally_sync_duration_seconds_count[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Syncs on {{ $labels.instance }} take over 100 ms, and every reply waits for one"
      - alert: TallyTypeClash
        expr: tally_type_clashes > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has keys that were created as two types, and hides one of each"

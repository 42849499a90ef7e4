# For `promtool test rules`. The instance "well" has only passing trouble.
rule_files: [../../tools/packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tally_peer_reachable{instance="well", peer="p"}', values: 1 0 0 1x120}
      - {series: 'tally_peer_lag_seconds{instance="well", peer="p"}', values: 0 60 120 0x120}
      - {series: 'tally_damage_total{instance="well"}', values: 0x120}
      - {series: 'tally_peer_reachable{instance="cut", peer="p"}', values: 0x20 1x100}
      - {series: 'tally_peer_lag_seconds{instance="cut", peer="p"}', values: 0+60x20 0x100}
      - {series: 'tally_peer_reachable{instance="slow", peer="p"}', values: 1x120}
      - {series: 'tally_peer_lag_seconds{instance="slow", peer="p"}', values: 90x20 0x100}
      - {series: 'tally_peer_clock_skew_seconds{instance="slow", peer="p"}', values: -9x20 0x100}
      - {series: 'tally_damage_total{instance="repaired"}', values: 1x120}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TallyPeerUnreachable", instance="cut"}', value: 1}
          - {labels: '{alertname="TallyPeerLagging", instance="slow"}', value: 1}
          - {labels: '{alertname="TallyClockSkew", instance="slow"}', value: 1}
          - {labels: '{alertname="TallyDamage", instance="repaired"}', value: 1}
      - expr: ALERTS
        eval_time: 90m
        exp_samples: []

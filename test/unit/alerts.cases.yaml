rule_files: [../../deploy/alerts.yaml]
tests:
  # All is well for ten minutes, and then everything goes wrong.
  - interval: 1m
    input_series:
      - { series: sendonce_unknown_messages, values: 0x10 3x30 }
      - { series: sendonce_oldest_queued_seconds, values: 1x10 0+60x30 }
      - { series: 'sendonce_circuit_open{provider="main"}', values: 0x10 1x30 }
      - { series: 'sendonce_circuit_open{provider="spare"}', values: 0x40 }
      - {
          series: 'sendonce_webhook_failing_seconds{account="acme",endpoint="whk_1"}',
          values: _x10 0+60x30,
        }
      - { series: sendonce_held, values: 0x10 1x30 }
      - { series: sendonce_database_up, values: 1x10 0x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 10m, exp_samples: [] }
      - expr: count by (alertname, provider, account) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="SendonceUnknowns"}', value: 1 }
          - { labels: '{alertname="SendonceQueueStuck"}', value: 1 }
          - { labels: '{alertname="SendonceCircuitOpen",provider="main"}', value: 1 }
          - { labels: '{alertname="SendonceWebhookFailing",account="acme"}', value: 1 }
          - { labels: '{alertname="SendonceHeld"}', value: 1 }
          - { labels: '{alertname="SendonceDown"}', value: 1 }

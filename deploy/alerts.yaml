# Prometheus rules. docs/operations.md says what to do about each.
groups:
  - name: sendonce
    rules:
      - alert: SendonceUnknowns
        expr: max(sendonce_unknown_messages) > 0
        for: 15m
        annotations:
          summary: "{{ $value }} messages may or may not have been sent"
      - alert: SendonceQueueStuck
        expr: max(sendonce_oldest_queued_seconds) > 300
        for: 2m
        annotations:
          summary: A message has been due for over five minutes
      - alert: SendonceCircuitOpen
        expr: max by (provider) (sendonce_circuit_open) == 1
        for: 2m
        annotations:
          summary: "{{ $labels.provider }} is failing"
      - alert: SendonceWebhookFailing
        expr: max by (account, endpoint) (sendonce_webhook_failing_seconds) > 900
        annotations:
          summary: "A webhook of {{ $labels.account }} has been failing for 15 minutes"
      - alert: SendonceHeld
        expr: max(sendonce_held) == 1
        annotations:
          summary: Sending is held after a restore or failover
      - alert: SendonceDown
        expr: absent(sendonce_database_up == 1)
        for: 1m
        annotations:
          summary: No node is up with its database

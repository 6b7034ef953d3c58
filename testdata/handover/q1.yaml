handover: q1.zip
ledgers:
  - name: billing
    path: q1.zip/billing.jsonl
    writer: flightrecorder
  - name: support
    path: q1.zip/support.csv
    writer: meshflow
    expectations:
      count: 12
  - name: payments
    path: q1.zip/payments.json
    writer: proofchain
    keys: payments.key

handover: q2.zip
ledgers:
  - name: billing
    path: q2.zip/billing.jsonl*
    continues: q1-seals/billing.seal.json
  - name: support
    path: q2.zip/support.csv
    seal: q1-seals/support.seal.json
    pruned_before: 2026-02-01
  - name: payments
    path: q2.zip/payments.json
    keys: payments.key
    seal: q1-seals/payments.seal.json

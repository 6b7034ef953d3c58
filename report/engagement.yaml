# The engagement: what people declare about a ledgerproof report.
# Fill in what you know, and give the file to verify, report or seal as --engagement.
# Every line is optional; an empty one is printed as "not supplied".
# Write dates as 2026-03-31 or 31 March 2026. Put a value in "quotes" if it holds a colon or a #.

# Your file reference. Without one, the report makes its own.
report_id:

# Whom the report is for, and why it was asked for.
addressee:
purpose:

# Who is responsible for the ledger.
responsible_party:

# The days under review, both included, in UTC.
# Records outside them, and days without records, are reported.
period:
  from:
  to:

preparer:
  name:
  date:

reviewer:
  name:
  date:

# Your own statement on your independence of the responsible party.
independence:

# How the files reached you.
custody:
  exported_by:
  # The system that they came from, and the query or filter that was used.
  system:
  query:
  exported_on:
  # Who has held them since.
  held_by:

# Who gave you the --expect-count, --expect-head or --earlier-head, and when.
reference:
  source:
  date:

# What the client sent: files, folders or archives. Paths start from this file's folder.
# `ledgerproof engagement HANDOVER` fills in this and the next part.
handover:

# The ledgers that it must hold. One that is listed and missing is a failure.
ledgers:
# - name: billing
#   path: q2.zip/billing/audit.jsonl
#   writer:
#   keys: billing.key
#   seal:
#   continues: q1/billing.seal.json
#   attestations:
#   expectations:
#     count: 1200
#     head:

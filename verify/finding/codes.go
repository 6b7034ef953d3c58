package finding

import "ledgerproof/internal/ask"

const (
	askOriginal = "Ask for the ledger's own file or a backup, and compare this record with `ledgerproof diff`."
	askWhole    = "Ask for the whole ledger as the writer stores it."
	askSeal     = "Compare with a seal or a backup from before, or ask the operator for the logs of that time."
)

// Findings about one record.
var (
	HashMismatch = define("hash-mismatch", Failure, "A record does not match its hash",
		"The hash recomputed from the record differs from the stored one: "+
			"a covered field or the hash changed after writing.",
		"An export that changed a value and left no trace of it, such as a rounded number, "+
			"or text cut at a NUL by the sqlite3 shell.",
		askOriginal)
	SignatureMismatch = define("signature-mismatch", Failure, "A record does not match its keyed signature",
		"The key fits other records but not this one: it changed after signing, or was signed with another key.",
		"The chain was imported and continued under a new key, or a re-save changed a value.",
		"Ask whether the key was ever changed, and give each key in a file of its own.",
		ask.Key)
	SchemaViolation = define("schema-violation", Failure, "A record has a form that the writer never produces",
		"A field is missing, added, or holds a value that the writer cannot store.",
		"An export tool that changed the field's type or spelling.",
		askOriginal)
	OwnSchemaViolation = define("own-schema-violation", Failure, "A record breaks the schema that was given",
		"The record does not satisfy the additional schema.",
		"The schema is stricter than the writer's real output.",
		"Check the rule against the record with `ledgerproof show`.",
		ask.Schema)
	DuplicateKey = define("duplicate-key", Failure, "A record has a member twice",
		"Programs disagree on which of the two values counts, so one can be shown while the other is hashed.", "",
		askOriginal)
	DuplicateRecord = define("duplicate-record", Failure, "A record occurs twice",
		"Two records share an id that the writer gives out once.",
		"Two exports were joined and overlap.",
		askWhole)
	HashMissing = define("hash-missing", Failure, "A record's hash was removed",
		"The record has no hash, where the writer would have stored one.",
		"A version of the writer from before hashes added to a hashed run.",
		askOriginal)
	ProofMismatch = define("proof-mismatch", Failure, "A record does not fit its batch proof",
		"The record, its Merkle proof and the roots of its batch do not agree.", "", askOriginal)
	CopyDiffers = define("copy-differs", Failure, "A forked copy differs from its source",
		"A record that has the form of a fork's copy is out of place, or is not equal to the record that it copies.",
		"", askOriginal)
	RedactionOutOfPlace = define("redaction-out-of-place", Failure, "A record is redacted in the middle of a run",
		"The writer redacts whole runs. A marker on a later record alone can hide an edit.",
		"Somebody redacted single records by hand.",
		"Ask for an erasure attestation, and give it.",
		ask.Attestation)
	UnreadableLine = define("unreadable-line", Failure, "A line is no record",
		"A line before the last cannot be read, so a record may have been destroyed.",
		"The writer crashed in the middle of a line and later went on appending.",
		askSeal)

	Unhashed = define("unhashed-record", Doubt, "Records have no hash",
		"Nothing protects these records, and an editor could have removed their hashes.",
		"An older version of the writer stored none.",
		"Ask which version wrote them, and seal the ledger now.")
	OutcomeUnhashed = define("outcome-unhashed", Doubt, "Outcomes have no hash",
		"The outcome of these records is unprotected, and an editor could have changed it and cleared its hash.",
		"An older version of the writer wrote the record or its outcome, or there was a restart between the two.",
		askSeal)
	LeftoverOutcome = define("leftover-outcome", Doubt, "Records hold values that their outcome does not cover",
		"No hash covers the value, so it could have been added later.",
		"The application recorded two outcomes for one action.",
		askSeal)
	RedactedRecord = define("redacted-record", Doubt, "Records are redacted",
		"Their text is gone, so their hashes cannot be recomputed, and the marker could hide any other edit.",
		"A person's data was erased on request.",
		"Ask for an erasure attestation, or a seal from before.",
		ask.Attestation, ask.Seal)
	ForkCopy = define("fork-copy", Doubt, "Records are copies made by a fork",
		"They keep the hashes of their source and cannot match them, so an edit to them would not show.",
		"A run was forked.",
		"Check them together with the run that they were copied from.")
	StaleParent = define("stale-parent", Doubt, "Records were hashed with an earlier link",
		"The hash does not fit the stored link, so the link could have been changed.",
		"Two threads wrote at the same moment.",
		askSeal)
	FormulaGuard = define("formula-guard", Doubt, "Cells carry a spreadsheet guard",
		"The hashes hold only without a leading apostrophe, so these cells are not exactly what was written.",
		"The exporter guarded cells that a spreadsheet would run as formulas.",
		"Ask for a JSON export or the database.")
	ExportAltered = define("export-altered", Doubt, "The export changed what a hash needs",
		"These values are not exactly what was hashed. An edit could look the same.",
		"A spreadsheet, jq or another tool respelled a date, a number, a null or a line end, or sorted members.",
		askWhole)
	NotARecord = define("not-a-record", Doubt, "The file holds something that is no record",
		"It was left out of the check, and could be what is left of a record that was destroyed.",
		"Somebody added a row of totals or units, or a crash left zero bytes at the end.",
		askWhole)
	IDReused = gap(define("id-reused", Doubt, "A record seems lost to an id that was drawn twice",
		"A record is gone, and could have been removed to hide it.",
		"The writer's ids are short and random. When it draws one again, the new record replaces the old one.",
		askSeal))
	TornLine = define("torn-line", Doubt, "The last line is cut short",
		"The last record is incomplete, and the file could have been cut on purpose.",
		"The file was copied during a write, or the writer crashed.",
		"Ask for a later copy, or give the count of records that you expect.",
		ask.ExpectedCount)
)

// Findings about the order of records.
var (
	BrokenLink = gap(define("broken-link", Failure, "The chain is broken before a record",
		"The record does not link to the one that should precede it: there, a record was removed, added, "+
			"moved or rehashed. This record itself may be untouched.",
		"A write failed, a run was deleted while it was writing, or, against long odds, a random id was drawn twice.",
		askSeal))
	RecordsMissing = gap(define("records-missing", Failure, "Records are missing",
		"The numbering has a hole that the writer never leaves.",
		"The export was filtered by hand-written SQL.",
		askWhole))
	OutOfOrder = define("out-of-order", Failure, "Records are out of order",
		"The ids fall, where the writer stores them rising.",
		"The export was sorted by another column.",
		askWhole)

	Gap = gap(define("gap", Doubt, "Records are missing from the numbering",
		"Records once stood here, and could have been removed to hide them.",
		"The writer's own deletion of a run, or a filtered export.",
		"Ask for the whole ledger, or for an erasure attestation that accounts for them.",
		ask.Attestation))
	Slice = gap(define("slice", Doubt, "This is only a part of the ledger",
		"The chain reaches outside the file, so what was left out cannot be checked.",
		"An export of one run or period, or old records dropped by retention.",
		askWhole))
	MissingParent = gap(define("missing-parent", Doubt, "Records were lost or edited",
		"A record links to a hash that no record has: the one before it was edited and rehashed, or removed.",
		"A write failed, and the writer dropped or retried the records that it held.",
		askSeal))
	Fork = gap(define("fork", Doubt, "The chain is not one line",
		"A record links to another than the one before it. Records could have been inserted or moved.",
		"Several threads or processes wrote at once.",
		askSeal))
	Restart = gap(define("restart", Doubt, "The chain starts again",
		"Nothing ties this record to those before it, so records there could have been removed.",
		"The writer was restarted, or a run id was used twice.",
		askSeal))

	Resumed = define("resumed", Note, "A run was paused and resumed",
		"The writer starts a new chain at a human decision, so no link ties the steps after it to those before.",
		"", "")
	Branch = define("branch", Note, "The chain branches",
		"Two open ledgers wrote to one file, and each continued from its own last record.", "", "")
)

// Findings about the whole file, and about what was given beside it.
var (
	CounterMismatch = define("counter-mismatch", Failure, "The file's own counts disagree with its records",
		"A counter, summary or root stored beside the records does not fit them: records were removed or changed.",
		"", askSeal)
	TableAltered = define("table-altered", Failure, "The table is not as the writer made it",
		"A view or trigger can hide or discard records without a trace.", "",
		"Ask who changed the database's schema, and why.")
	ExpectationMissed = define("expectation-missed", Failure, "The ledger is not the one that was expected",
		"The count or head differs from the reference that was given.",
		"The ledger has grown since the reference was taken.",
		"For a ledger that has grown, give the old head as an earlier head.",
		ask.EarlierHead)
	EventMismatch = define("event-mismatch", Failure, "A run event does not match its record",
		"The event or the record changed after the hash was taken.", "",
		"Ask for the original events file.")
	AnchorMismatch = define("anchor-mismatch", Failure, "An anchor does not hold",
		"An anchor's signature is wrong, or it pins a hash that this chain no longer has.", "", askSeal)

	NoRecords = define("no-records", Doubt, "There are no records",
		"Nothing could be checked, and every record could have been removed.",
		"The ledger is new, or the export holds only summaries.",
		askWhole)
	NoHashHolds = define("no-hash-holds", Doubt, "No hash holds",
		"The links hold and no hash does. Every record could have been edited; no single one stands out.",
		"The key or recipe is wrong, or the export respelled a column.",
		"Check the key, and ask for an export that no spreadsheet has opened.")
	KeyMissing = define("key-missing", Doubt, "The key was not given",
		"The keyed hashes were not recomputed, so an edit would not show.", "",
		"Ask for the key, and give it.",
		ask.Key)
	ColumnMissing = define("column-missing", Doubt, "The export leaves fields out",
		"What needs those fields could not be checked, so an edit would not show.",
		"The export format omits them.",
		askWhole)
	Unused = define("unused-evidence", Doubt, "Something that was given went unused",
		"This ledger's writer has no use for it. A keyed ledger could have been replaced by one that needs no key.",
		"The option was given by mistake.",
		"Check that this is the right ledger, and insist on its writer. "+
			"For several ledgers, give each its own evidence in an engagement.",
		ask.Writer, ask.Engagement)
	EventUnpaired = define("event-unpaired", Doubt, "Records and run events do not pair up",
		"A record has no event, or an event no record. Either could have been removed.",
		"The writer evicts old events, ignores write errors and fills in a duration late.",
		"Ask for the complete events file, or a seal.")
	AnchorUnchecked = define("anchor-unchecked", Doubt, "Anchors could not be relied on",
		"An anchor could not be checked or tied to this chain, so it pins nothing.",
		"The anchor key is missing or wrong, or the anchor belongs to another chain.",
		"Give the whole chain and the anchor key.",
		ask.AnchorKey)
	RowsDiffer = define("rows-differ", Doubt, "Other programs may see other rows",
		"Whoever queries this database, or loads this dump, may be shown rows that were never checked.",
		"The database was copied during a write or is damaged, or the dump has a rule that only SQLite can apply.",
		"Ask for the database file, copied at rest. Read its records with `ledgerproof show` or `export` only.")
	MeddlingTrigger = define("meddling-trigger", Doubt, "A trigger can change the ledger's rows",
		"It can rewrite or discard records as they are written, without a trace.",
		"The writer or the operator fills in a column that way.",
		"Ask who made the trigger, and read what it does.")
	WALMissing = define("wal-missing", Note, "The newest records may be in another file",
		"SQLite keeps the latest rows of such a database in NAME-wal until it moves them over.",
		"The database was closed, or copied with a backup command.",
		"Ask whether a -wal file lay beside it, and put that beside it again.")
	Restored = define("restored", Note, "Values were respelled after they were written",
		"Another program saved the ledger again. With its spelling undone the hashes match, "+
			"so the content is as it was written.",
		"", "")
	OtherLedger = define("other-ledger", Doubt, "The file holds a second ledger",
		"Only one table was checked. The other could be the one that counts.",
		"Two programs share the database, or a table was kept as a backup.",
		"Check each by naming its table.",
		ask.Table)
	UnreadableFile = define("unreadable-file", Doubt, "A file could not be read",
		"It was not checked at all.",
		"It is no ledger, or was damaged on the way.",
		"Check it alone to see the cause, or ask for a new copy. "+
			"It may only need its text's encoding or its table named, or a recipe.",
		ask.Encoding, ask.Table, ask.Recipe)
)

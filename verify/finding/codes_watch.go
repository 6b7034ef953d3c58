package finding

// Findings from watching a ledger.
var (
	ChangedSinceCheck = define("changed-since-check", Failure, "Records changed after a watch had checked them",
		"Records that were checked after the last seal are gone, or differ in some field.",
		"The file was replaced by an older copy, or by an export that spells values otherwise.",
		"Compare the file with a backup by `ledgerproof diff`.")
	CompletedOrChanged = define("completed-or-changed", Doubt, "Watched records were completed or edited",
		"Records that were checked after the last seal differ now, and one digest of them all cannot show how.",
		"The writer has filled in the outcome of a pending record, and the file was exported again.",
		"Watch the database itself, where each record is compared with a seal.")
)

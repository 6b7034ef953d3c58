package finding

// Findings about a hand-over, and about a ledger that is audited period by period.
var (
	NotALedger = define("not-a-ledger", Note, "A file of the hand-over is no ledger",
		"It was listed, and not checked.", "It is a note, an empty file or a by-product of packing.", "")
	LedgerMissing = define("ledger-missing", Failure, "A listed ledger is missing",
		"The engagement lists it, and the hand-over lacks one of its files or all of them.",
		"A file was renamed, or left out by mistake.", "Correct its path in the engagement, or ask for it.")
	Overlap = define("overlap", Note, "Two files overlap",
		"The records that end one file start the next, equal in every field. They count once.", "", "")
	SeamBroken = gap(define("seam-broken", Failure, "The ledger does not continue the sealed one",
		"Its start does not join the end of the period before: records between the two were removed, "+
			"or this is another ledger.",
		"A period was left out, or the seal is of another ledger.", "Ask for every record since the sealed ones."))
	SeamUnconfirmed = define("seam-unconfirmed", Doubt, "Nothing ties the ledger to the sealed one",
		"It could be another ledger, or records between the two could have been removed.",
		"No run was open at the end of the period, or the export holds the sealed records too.",
		"Ask for an export that holds both periods, and compare it with the seal.")
	Pruned = define("pruned", Note, "Old records were pruned",
		"The seal shows that exactly the oldest records are gone, and that each was older than the date given.", "", "")
	PrunedTooNew = define("pruned-too-new", Failure, "Records were pruned that were not old enough",
		"The seal shows that a record which is gone is from the date given, or from after it.",
		"The retention period is shorter than was stated.", "Ask for the retention rule, and for those records.")
	PruningUndated = define("pruning-undated", Doubt, "The seal does not show how old the pruned records were",
		"Exactly the oldest records are gone, and some could have been newer than the date given.",
		"The seal has format version 1, or a record had no time.", "Make a new seal now, for the next period.")
)

package finding

import "ledgerproof/internal/ask"

const askVendor = "Ask the vendor which fields are hashed, in which order and spelling, with which digest and key; " +
	"write that as a recipe and give it."

// Findings about recipes, and about files that continue one chain.
var (
	RecipeUnknown = define("recipe-unknown", Doubt, "The hashes could not be recomputed",
		"Only the links were checked. Every record could have been edited.",
		"The writer uses a key that was not given, hashes something that it does not store, "+
			"or hashes in a way that the search does not try.",
		askVendor+" If there is a key, give that too.",
		ask.Recipe, ask.Key)
	RecipeMisfit = define("recipe-misfit", Doubt, "The inferred recipe does not fit some records",
		"These records could have been edited. They differ in kind from those that hold, "+
			"so the recipe is not proved for them.",
		"The writer hashes optional fields, other versions or other types of record by a rule that was not found.",
		askVendor,
		ask.Recipe)
	ExtraMember = define("extra-member", Doubt, "Records carry a member that their hash does not cover",
		"The other records are hashed whole, so this member could have been added later.",
		"The writer adds the member after hashing, or hashes a fixed list of fields.",
		askVendor,
		ask.Recipe)
	Unchained = define("unchained", Doubt, "No hash covers the links",
		"Each record is hashed alone, so records could have been removed, added or moved, and the links rewritten.",
		"The writer was made that way.",
		askSeal)
	NewestFirst = define("newest-first", Doubt, "The chain runs backwards",
		"The file is not in the order in which the writer stores it, so another program has had it. "+
			"The head is its first record.",
		"The export is sorted newest first.",
		"Ask for an export in the order of writing.")
	Resorted = define("resorted", Doubt, "The records stand in another order than their links",
		"The links form one line, which gave the order. "+
			"Whoever reads the file from the top is shown another order of events.",
		"The export was sorted, or numbers were given out before the records were chained.",
		"Ask for an export in the order of writing.")
	SummaryDiffers = define("summary-differs", Doubt, "What looks like a stored count or head does not fit the records",
		"Records could have been removed from the end.",
		"The member means something else, or speaks of a larger ledger.",
		askWhole)
	ForeignRecipe = define("foreign-recipe", Doubt, "The ledger has a known writer's fields and another's hashes",
		"It could have been edited and rehashed by other rules, to escape that writer's checks.",
		"A fork or a later version of the writer hashes differently.",
		"Ask which program wrote it. Insist on that writer, or give the recipe if the vendor confirms it.",
		ask.Writer, ask.Recipe)
	FileMissing = gap(define("file-missing", Failure, "A rotated file is missing",
		"A file continues from a record that none of the files holds: a file in the middle, or the end of one, "+
			"was removed.",
		"A file was left out of the command, or belongs to another chain.",
		"Ask for every file of the period."))
)

package ledger

var MaxListed = &maxListed

package recipe

import (
	"strings"
)

// Names only rank the guesses. What is hashed is always proved by a hash.
var (
	linkNames      = namesLike(`prev|parent|prior|preced|last_|link`)
	hashNames      = namesLike(`hash|hmac|digest|chain|checksum|(^|_)(mac|sig|signature|seal|h)$`)
	chainHashNames = namesLike(`^(hash|hmac|mac)$|chain|(entry|record|event|row|this|self|curr|current|block)_(hash|hmac)`)
	signatureNames = namesLike(`(^|_)(sig|sigs|signature|signatures|hmac|mac|proof|seal|jws|attestation)(_|$)|` +
		`public_?key|^signer$`)
	macNames     = namesLike(`(^|_)(sig|signature|hmac|mac)$|^hmac`)
	contentNames = namesLike(`^(content|record|entry|event|data|body|payload|leaf)_(hash|digest)$`)
	orderNames   = namesLike(`(^|_)(seq|seqno|sequence|index|idx|height|position|serial|counter)` +
		`(_(no|num|number|id))?$|^(id|rowid|n|i|number)$`)
	chainNames   = namesLike(`tenant|chain|stream|org|workspace|account|project|ledger|partition|namespace`)
	typeNames    = namesLike(`(^|_)(type|kind)$|^event$`)
	storageNames = namesLike(`^(rowid|created_at|inserted_at|stored_at|received_at)$`)
	flagNames    = namesLike(`^(is|has|was|can)_|ed$|^(ok|success|allow|valid|active|dry_run)$`)
	fixedNames   = namesLike(`(^|_)(id|uuid|type|kind|version|v|level|severity|status|` +
		`hash|digest|alg|algorithm|at|nonce|tool|model)$`)

	idNames = []names{namesLike(`^id$`), namesLike(`^((entry|event|record|receipt|audit|log|block|row)_?id|uuid)$`)}

	// roleNames has the names for each role, the likeliest first.
	roleNames = map[string][]names{
		"time": {
			namesLike(`^(timestamp|ts|time|at|datetime|when)(_utc|_iso|_ms|_ns)?$`),
			namesLike(`_(at|time|timestamp|ts)$`),
		},
		"run": {
			namesLike(`^run(_id)?$`),
			namesLike(`^(session|trace|conversation|workflow|thread|task)(_id)?$`),
		},
		"actor": {
			namesLike(`^(actor|agent)(_id|_did|_name)?$`),
			namesLike(`^(principal|user|subject|who|caller|author)(_id|_name)?$`),
		},
		"tool": {
			namesLike(`^tool(_name)?$`),
			namesLike(`^(action|operation|op|method|function)(_name|_type)?$`),
		},
		"outcome": {
			namesLike(`^(outcome|verdict|decision|policy_decision)$`),
			namesLike(`^(status|effect|result)$`),
		},
		"input": {
			namesLike(`^(tool_)?(input|args|arguments|params|parameters|request|prompt)$`),
			namesLike(`^(payload|data|details)$`),
		},
		"output": {namesLike(`^(tool_)?(output|response|completion)$`)},
		"cost":   {namesLike(`^cost(_usd)?$`)},
	}

	// usualOrder is the order in which programmers tend to list fields, for a file that has sorted them.
	usualOrder = []names{
		versionNames, orderNames, idNames[1], roleNames["time"][0], roleNames["time"][1], typeNames,
		roleNames["run"][0], roleNames["run"][1], roleNames["actor"][0], roleNames["actor"][1],
		roleNames["tool"][1], roleNames["tool"][0], namesLike(`resource|target`), roleNames["input"][0],
		roleNames["outcome"][0], roleNames["outcome"][1], namesLike(`reason`),
	}
)

// What a writer may call a link that it hashes and does not store.
var unstoredLinkNames = []string{"prev_hash", "previous_hash", "prevHash", "previousHash", "prev"}

// What a writer may call a member that it hashes even where no record has it.
var unstoredNames = strings.Fields(`action actor agent_id args context data decision details error input meta metadata
	model output parent_id payload policy reason request_id resource result run_id session_id signature status tags
	target tenant_id tool tool_name trace_id user_id`)

// otherCase turns snake_case into camelCase, and the other way round.
func otherCase(name string) string {
	if snake := snakeCase(name); snake != name {
		return snake
	}
	words := strings.Split(name, "_")
	for i, word := range words[1:] {
		if word != "" {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

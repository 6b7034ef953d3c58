package infer

import (
	"strings"

	"ledgerproof/verify/recipe/jsonpath"
)

var like = jsonpath.NamesLike

// Names only rank the guesses. What is hashed is always proved by a hash.
var (
	linkNames      = like(`prev|parent|prior|preced|last_|link`)
	hashNames      = like(`hash|hmac|digest|chain|checksum|(^|_)(mac|sig|signature|seal|h)$`)
	chainHashNames = like(`^(hash|hmac|mac)$|chain|(entry|record|event|row|this|self|curr|current|block)_(hash|hmac)`)
	signatureNames = like(`(^|_)(sig|sigs|signature|signatures|hmac|mac|proof|seal|jws|attestation)(_|$)|` +
		`public_?key|^signer$`)
	macNames     = like(`(^|_)(sig|signature|hmac|mac)$|^hmac`)
	contentNames = like(`^(content|record|entry|event|data|body|payload|leaf)_(hash|digest)$`)
	orderNames   = like(`(^|_)(seq|seqno|sequence|index|idx|height|position|serial|counter)` +
		`(_(no|num|number|id))?$|^(id|rowid|n|i|number)$`)
	chainNames   = like(`tenant|chain|stream|org|workspace|account|project|ledger|partition|namespace`)
	typeNames    = like(`(^|_)(type|kind)$|^event$`)
	storageNames = like(`^(rowid|created_at|inserted_at|stored_at|received_at)$`)
	flagNames    = like(`^(is|has|was|can)_|ed$|^(ok|success|allow|valid|active|dry_run)$`)
	fixedNames   = like(`(^|_)(id|uuid|type|kind|version|v|level|severity|status|` +
		`hash|digest|alg|algorithm|at|nonce|tool|model)$`)

	idNames = []jsonpath.Names{
		like(`^id$`),
		like(`^((entry|event|record|receipt|audit|log|block|row)_?id|uuid)$`),
	}

	// roleNames has the names for each role, the likeliest first.
	roleNames = map[string][]jsonpath.Names{
		"time": {
			like(`^(timestamp|ts|time|at|datetime|when)(_utc|_iso|_ms|_ns)?$`),
			like(`_(at|time|timestamp|ts)$`),
		},
		"run": {
			like(`^run(_id)?$`),
			like(`^(session|trace|conversation|workflow|thread|task)(_id)?$`),
		},
		"actor": {
			like(`^(actor|agent)(_id|_did|_name)?$`),
			like(`^(principal|user|subject|who|caller|author)(_id|_name)?$`),
		},
		"tool": {
			like(`^tool(_name)?$`),
			like(`^(action|operation|op|method|function)(_name|_type)?$`),
		},
		"outcome": {
			like(`^(outcome|verdict|decision|policy_decision)$`),
			like(`^(status|effect|result)$`),
		},
		"input": {
			like(`^(tool_)?(input|args|arguments|params|parameters|request|prompt)$`),
			like(`^(payload|data|details)$`),
		},
		"output": {like(`^(tool_)?(output|response|completion)$`)},
		"cost":   {like(`^cost(_usd)?$`)},
	}

	// usualOrder is the order in which programmers tend to list fields, for a file that has sorted them.
	usualOrder = []jsonpath.Names{
		jsonpath.VersionNames, orderNames, idNames[1], roleNames["time"][0], roleNames["time"][1], typeNames,
		roleNames["run"][0], roleNames["run"][1], roleNames["actor"][0], roleNames["actor"][1],
		roleNames["tool"][1], roleNames["tool"][0], like(`resource|target`), roleNames["input"][0],
		roleNames["outcome"][0], roleNames["outcome"][1], like(`reason`),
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
	if snake := jsonpath.SnakeCase(name); snake != name {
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

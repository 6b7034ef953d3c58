package anonymize_test

import (
	"fmt"
	"testing"

	"ledgerproof/anonymize"
	"ledgerproof/verify/field"
	"ledgerproof/verify/statement"
)

func TestControllersOwnFormsOfErasure(t *testing.T) {
	const sentence, object = "Mailed " + zoeMail + " about 40.00", `{"to": "` + zoeMail + `", "amount": 40}`
	for _, c := range []struct{ column, was, now, want string }{
		{"block_reason", zoeMail, "NULL", ""},
		{"block_reason", sentence, "''", ""},
		{"block_reason", sentence, "'<removed>'", ""},
		{"block_reason", sentence, "'Mailed *** about 40.00'", ""},
		{"block_reason", sentence, "'[gone: case 17]'", "not-compared"},
		{"block_reason", sentence, "'Mailed customer 17 about 40.00'", "not-compared"},
		{"block_reason", zoeMail, "'someone.else@example.com'", "not-compared"},
		{"block_reason", sentence, "'Mailed *** about 90.00'", "other-change"},
		{"block_reason", sentence, "'Approved'", "other-change"},
		{"block_reason", "Over the limit", "'Within the limit'", "other-change"},
		{"metadata", object, `'{"to": null, "amount": 40}'`, ""},
		{"metadata", object, `'{"amount": 40}'`, ""},
		{"metadata", object, `'{"to": null}'`, "other-change"},
		{"metadata", object, `'{"to": null, "amount": 90}'`, "other-change"},
		{"metadata", object, `'{"to": null, "amount": null}'`, "other-change"},
	} {
		t.Run(c.now, func(t *testing.T) {
			set := "UPDATE step_records SET " + c.column + "=%s WHERE id=4;"
			source := changed(t, before, fmt.Sprintf(set, "'"+c.was+"'"))
			after := changed(t, source, redactRun+fmt.Sprintf(set, c.now)+"VACUUM")
			wantOutcome(t, must(anonymize.Attest(source, after, about(zoeMail))), c.want)
		})
	}
}

func TestWhatIsAddedBesideAnErasure(t *testing.T) {
	const (
		row     = "INSERT INTO workflow_checkpoints(run_id, data, created_at) VALUES('%s', '{}', '2027');"
		trigger = "CREATE TRIGGER guard BEFORE DELETE ON step_records BEGIN SELECT RAISE(%s); END;"
	)
	grow := fmt.Sprintf(newRun, "NULL")
	source := changed(t, before, fmt.Sprintf(trigger, "ABORT, 'no'")+
		"CREATE TABLE contacts(mail PRIMARY KEY, plan); INSERT INTO contacts VALUES('"+zoeMail+"', 'basic');")
	for name, c := range map[string]struct{ sql, want string }{
		"nothing":                  {"", ""},
		"a row":                    {fmt.Sprintf(row, "payout"), "other-change"},
		"a row of a new run":       {grow + fmt.Sprintf(row, "later"), ""},
		"another row meanwhile":    {grow + fmt.Sprintf(row, "payout"), "not-compared"},
		"a table":                  {"CREATE TABLE limits(most);", "other-change"},
		"another trigger":          {"DROP TRIGGER guard;" + fmt.Sprintf(trigger, "IGNORE"), "other-change"},
		"no trigger":               {"DROP TRIGGER guard;", "other-change"},
		"an edit of an erased row": {"UPDATE contacts SET plan='gold';", "other-change"},
	} {
		t.Run(name, func(t *testing.T) {
			after := changed(t, source, redactRun+"UPDATE contacts SET mail='[REDACTED]';"+c.sql+"VACUUM")
			wantOutcome(t, must(anonymize.Attest(source, after, about(zoeMail))), c.want)
		})
	}
}

func TestOnlyTheRequestExplainsARunWithoutThePerson(t *testing.T) {
	const other = "f311fd31-7302-4761-a7f8-cc45a1fe0bb6"
	options, plan := about(zoeMail), anonymize.Plan{Runs: []string{zoeRun, other}}
	for want, listed := range map[string][]string{"other-change": {zoeRun}, "": plan.Runs} {
		options.Request = &statement.Request{Runs: listed}
		_, a, err := erase(t, before, plan, options)
		check(t, err)
		wantOutcome(t, a, want)
	}
}

func TestOneAgentServesManyPeople(t *testing.T) {
	source := ledgerOf(t, imitations[3], "one@example.com", "two@example.com")
	erased, a, err := erase(t, source, anonymize.Plan{}, about("one@example.com"))
	check(t, err)
	wantOutcome(t, a, "")
	blanked := replaced(t, erased, "Help two@example.com", field.Redacted)
	wantOutcome(t, must(anonymize.Attest(source, blanked, about("one@example.com"))), "other-change")
}

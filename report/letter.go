package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"ledgerproof/verify/statement"
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// nameLetters gives each letter a name that is its own on any file system, one that ignores case included.
func (r *Register) nameLetters() {
	const longest = 60
	alike := map[string]int{}
	for _, c := range r.Cases {
		alike[strings.ToLower(c.Number)]++
	}
	for _, c := range r.Cases {
		if c.mixed {
			continue
		}
		name := strings.Trim(unsafeInName.ReplaceAllString(c.Number, "-"), "-")
		name = name[:min(len(name), longest)]
		// No plain name has a dot, so none can equal these.
		if c.Number == "" {
			name = "unnumbered." + reference(c.Attestations[0].Fingerprint)
		} else if name != c.Number || alike[strings.ToLower(c.Number)] > 1 {
			name = joined(".", name, reference(fmt.Sprintf("%x", sha256.Sum256([]byte(c.Number)))))
		}
		c.Letter = "letter-" + name + ".pdf"
	}
}

// reply is the letter to the person who asked. It is made from one case alone, and names no file,
// since a file's name may be that of another case.
type reply struct {
	time       time.Time
	sender     string
	subject    string
	paragraphs []paragraph
	footnote   string
}

// paragraph is a text under a title, and then a list. Each may be empty.
type paragraph struct {
	title, text string
	items       []string
}

func (c *Case) reply(now time.Time) *reply {
	l := &reply{
		time:    now,
		sender:  c.Controller,
		subject: joined(", ", "Your request for erasure", prefixed("case ", c.Number)),
	}
	l.add("", "Dear Sir or Madam,")
	l.add("", "You asked us to erase your personal data under Article 17 of the General Data Protection "+
		"Regulation (GDPR)."+
		sentence("We received your request on ", longDate(c.Received))+
		" This letter is about the logs that our automated systems keep.")
	c.describeOutcome(l)
	if len(c.Kept) > 0 {
		l.add("What we keep, and why", "", mapped(c.Kept, explainKept)...)
	}
	if len(c.Copies) > 0 {
		l.add("Other copies", "These were not searched, and may hold your data:", mapped(c.Copies, explainCopy)...)
	}
	if len(c.Recipients) > 0 {
		l.add("Others who received your data (Article 19)", "", mapped(c.Recipients, explainRecipient)...)
	}
	l.add("Your rights", "You may ask us who has received your data. If you disagree with our answer, you can "+
		"complain to a data protection supervisory authority, and you can go to court."+
		sentence("You can reach our data protection officer here: ", c.DPO))
	l.add("", "Yours faithfully,")
	var references []string
	for _, a := range c.Attestations {
		references = addNew(references, reference(a.Fingerprint))
	}
	l.footnote = "References of the signed test results for your case: " + strings.Join(references, ", ")
	return l
}

func (l *reply) add(title, text string, items ...string) {
	l.paragraphs = append(l.paragraphs, paragraph{title, text, items})
}

const limitOfTest = "We searched copies of the logs. The search did not cover running systems or backups, nor text " +
	"that describes you in other words."

func (c *Case) describeOutcome(l *reply) {
	switch c.Outcome {
	case outcomeUpheld:
		text := "We listed details that identify you, such as a name or an address, and erased them from the logs " +
			"that we tested. A search afterwards no longer found them there." +
			sentence("The erasure was made on ", longDate(c.Erased))
		if slices.ContainsFunc(c.Attestations, func(a CaseAttestation) bool { return a.Outcome == outcomeAbsent }) {
			text += " In some of the logs they did not occur at all."
		}
		if slices.ContainsFunc(c.Attestations, func(a CaseAttestation) bool { return a.Excluded > 0 }) {
			text += " We left entries that matched your details where we took them to be about somebody else."
		}
		l.add("What we did", text)
		l.add("", limitOfTest)
		l.add("What remains", "The logs keep technical data, such as entry numbers, times, outcomes and check "+
			"values. Together with other information, these could still be linked to you.")
	case outcomeAbsent:
		l.add("What we found", "We listed details that identify you, such as a name or an address, and found none of "+
			"them in the logs that we tested. So there was nothing to remove there. "+
			"If we may know you by another name, address or number, please tell us.")
		l.add("", limitOfTest)
	default:
		past := string(c.Due) < l.time.Format(time.DateOnly)
		why := either(c.Outcome == outcomeRefuted, "A test showed that the work is not yet complete or correct.",
			"Our tests do not yet give a result that we can rely on.")
		l.add("Where your request stands", "We cannot yet confirm that your request has been carried out. "+why+
			" Your data may still be in these logs. We will write to you again."+
			sentence("Under Article 12(3), our answer "+either(past, "was", "is")+" due by ", longDate(c.Due)))
	}
}

// exceptions are those of Art. 17(3), in plain words.
var exceptions = map[string]string{
	"a": "freedom of expression and information",
	"b": "a legal duty or a task in the public interest",
	"c": "public health",
	"d": "archiving in the public interest, research or statistics",
	"e": "making or defending legal claims",
}

func explainKept(k statement.Kept) string {
	text := sentence("", cmp.Or(shown(k.What), "Some of your data")) + sentence("Reason: ", k.Why)
	if purpose := exceptions[k.Exception]; purpose != "" {
		text += fmt.Sprintf(" The law allows this for %s (Article 17(3)(%s)).", purpose, k.Exception)
	}
	return text + sentence("Kept until: ", dateOrText(k.Until))
}

func explainCopy(c statement.Copy) string {
	return sentence("", cmp.Or(shown(c.What), "A copy")) + sentence("Expires: ", dateOrText(c.Expires))
}

func explainRecipient(r statement.Recipient) string {
	return sentence("", cmp.Or(shown(r.Who), "A recipient")) + sentence("Told of your request: ", dateOrText(r.Told)) +
		sentence("Why we did not tell them: ", r.WhyNot)
}

// shown drops the stand-in for a withheld text, which would mean nothing to the reader.
func shown(text string) string { return either(withheld(text), "", text) }

// sentence follows another, and is empty without its value.
func sentence(start, value string) string {
	return prefixed(" "+start, strings.TrimRight(shown(value), ". \n")+either(shown(value) == "", "", "."))
}

func longDate(day Date) string { return either(day == "", "", day.Time().Format("2 January 2006")) }

func dateOrText(text string) string { return cmp.Or(longDate(dayOf(text)), text) }

func mapped[T any](items []T, word func(T) string) (all []string) {
	for _, item := range items {
		all = append(all, word(item))
	}
	return all
}

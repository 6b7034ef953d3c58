package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Framework names a law or standard whose controls a report refers to.
type Framework string

// control says how far a check is evidence relevant to one control.
type control struct {
	framework                      Framework
	name, asks, shows, doesNotShow string
}

var controls = []control{
	{"gdpr", "GDPR Art. 5(2)", "The controller can demonstrate that it follows the principles of processing.",
		"That these files were examined, how, and with what result.",
		"That the processing is lawful, or that the records describe all of it."},
	{"gdpr", "GDPR Art. 17", "Personal data is erased on request, where a ground applies and no exception does.",
		"Which records of this export are redacted and, with an attestation, what a search of it found.",
		"Erasure from the live system, backups or recipients; whether what remains can identify somebody."},
	{"eu-ai-act", "EU AI Act Art. 12",
		"A high-risk system can log events automatically over its lifetime. No hashes are asked for.",
		"Whether logs exist and agree with themselves.",
		"That the system is high-risk, or that the right events were logged."},
	{"eu-ai-act", "EU AI Act Art. 19, 26(6)",
		"Providers and deployers keep their logs for a suitable time, at least six months, unless other law " +
			"says otherwise.",
		"The span of time that the records state and, with an old seal, whether the sealed records survive.",
		"A retention policy, true clocks, or that no run was dropped."},
	{"soc2", "SOC 2 CC7.2", "Anomalies are watched for and analysed.",
		"That one detection check ran, and its result.", "Monitoring throughout the period, or any follow-up."},
	{"iso-27001", "ISO 27001:2022 A.5.28", "There are procedures to collect and preserve evidence of security events.",
		"The digests and steps of this hand-over.", "That such procedures exist; custody before the hand-over."},
	{"iso-27001", "ISO 27001:2022 A.5.33", "Records are protected from loss, falsification and unauthorised access.",
		"Whether a detectable alteration is present.", "Access control, backup or retention."},
	{"iso-27001", "ISO 27001:2022 A.8.15", "Logs are produced, protected and analysed.",
		"Whether hashing is in use and holds.", "Which events are logged, or that anybody reviews them."},
	{"nist-800-53", "NIST 800-53 AU-9, AU-9(3)",
		"Audit data is protected, by cryptography too, and changes raise an alert.",
		"Whether the integrity mechanism checks out.", "Prevention, alerting or separate storage."},
	{"nist-800-53", "NIST 800-53 AU-10", "There is irrefutable evidence of who acted.",
		"For a plain hash, nothing. For a keyed one, only that some holder of the key wrote the record.",
		"Who acted: whoever can check a keyed hash can also make one."},
	{"nist-800-53", "NIST SP 800-92 (guidance)", "Archived logs are digested, and the digests are kept safe.",
		"Whether the file agrees with a head or seal kept earlier, if one was given.",
		"That the digest was kept safe."},
	{"pci-dss", "PCI DSS 4 10.3.2, 10.3.4", "Logs are protected from change, and a change raises an alert.",
		"Change detection at one moment.",
		"Alerts, limits on reading (10.3.1), central backup (10.3.3) or 12 months' retention (10.5.1)."},
	{"hipaa", "HIPAA 164.312(b), (c)",
		"System activity is recorded and examined; health data is protected from improper change.",
		"Whether activity records exist, and that they were checked.",
		"Regular review, or the integrity of health data outside the ledger."},
	{"sec-17a-4", "SEC 17a-4(f)(2)",
		"Write-once storage, or a dated trail from which a changed or deleted record can be re-created; " +
			"automatic checks of storage.",
		"At most, support for the automatic check.",
		"Either kind of storage: a hash cannot re-create a record, and overwriting one works against the rule."},
}

// FrameworkNames lists the frameworks that are known.
func FrameworkNames() []string {
	var names []string
	for _, c := range controls {
		names = append(names, string(c.framework))
	}
	return slices.Compact(names)
}

// FrameworkNamed returns a known framework, whatever the name's case, spaces and hyphens.
func FrameworkNamed(name string) (Framework, error) {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	fold := func(text string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(text), separates), "")
	}
	for _, known := range FrameworkNames() {
		if fold(known) == fold(name) {
			return Framework(known), nil
		}
	}
	return "", fmt.Errorf("there is no framework %q; the known ones are %s", name, strings.Join(FrameworkNames(), ", "))
}
